"""A chat's folder: what may be read, written and run there, and what comes into a prompt."""
