"""Threads on other machines: their host, its absence, and editors that reach it."""
