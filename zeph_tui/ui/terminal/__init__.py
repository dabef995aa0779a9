"""The terminal itself.

Only this package uses Textual's private names. tests/ui/test_textual_names.py lists them.
"""
