"""Serving the agents' four tools."""
