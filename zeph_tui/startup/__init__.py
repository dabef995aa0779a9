"""From the flags, the workspace and the config to the first chat."""
