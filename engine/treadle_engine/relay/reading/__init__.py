"""Finding, listing and reading threads."""
