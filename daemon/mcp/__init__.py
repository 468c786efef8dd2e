"""The MCP server: the socket, each client's session, and running tool calls."""
