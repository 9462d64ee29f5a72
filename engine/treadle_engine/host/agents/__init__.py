"""Agents: the catalogue, the carrier of a session, and one adapter for each protocol."""
