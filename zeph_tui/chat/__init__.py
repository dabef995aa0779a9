"""A chat, with no interface: what is selected, and turns from prompt to reply."""
