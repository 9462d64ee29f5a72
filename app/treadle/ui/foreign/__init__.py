"""Threads that were started outside Treadle: listed, read and addressed live."""
