"""Sending to another thread, and following what was sent."""
