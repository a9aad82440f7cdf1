"""Chartwork inside other tools: HTTP and MCP servers, Inspect, pytest and exports."""
