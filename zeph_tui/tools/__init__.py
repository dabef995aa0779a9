"""What a model may call. Importing this loads no tool, and neither pydantic nor the MCP client."""
