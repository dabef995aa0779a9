"""Talking to a model's server: requests, the wires, their one transport, and what comes back."""
