"""The user's own commands around a prompt, a call and a turn's end, as in Claude Code and Codex."""
