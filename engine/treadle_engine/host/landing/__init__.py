"""Committing, merging and publishing in the user's own repository."""
