"""Threads that were begun outside Treadle."""
