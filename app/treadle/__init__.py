"""The Treadle app: its window and its command line."""
