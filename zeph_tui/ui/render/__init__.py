"""From text to styled lines. Nothing here knows about Textual."""
