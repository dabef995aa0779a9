"""The full-screen app. Importing this package alone loads no Textual."""
