"""The user's config and a workspace's, and the providers that they add up to."""
