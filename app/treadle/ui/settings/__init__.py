"""The Settings sheet and its pages."""
