"""What each turn did to the project's files, kept so that it can be shown and taken back."""
