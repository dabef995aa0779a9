"""Chats on disk: SQLite, its migrations, and the export formats."""
