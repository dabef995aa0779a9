"""`zeph-tui acp`: the Agent Client Protocol, by which an editor drives chats."""
