"""The Model Context Protocol server. It needs the `mcp` extra. See docs/mcp.md."""
