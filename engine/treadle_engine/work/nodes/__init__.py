"""Links to other engines."""
