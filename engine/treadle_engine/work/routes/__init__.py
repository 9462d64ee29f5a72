"""Routes, their keys, and which agents they work with."""
