"""What every layer uses: errors, text, messages, and questions for the user."""
