"""Bringing chats in: this app's own export, and the data exports of ChatGPT and Claude."""
