"""Checks the store, and rebuilds what is folded from its records."""
