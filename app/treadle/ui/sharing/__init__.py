"""Clients in the window: what they are granted, and what they share with a thread."""
