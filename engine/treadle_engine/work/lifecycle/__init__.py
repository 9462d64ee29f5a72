"""Archiving and deleting threads, and starting one thread from another."""
