"""Episodes for agents that run elsewhere: over HTTP and over MCP."""
