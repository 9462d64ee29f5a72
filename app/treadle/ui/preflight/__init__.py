"""What would happen on Send, and the ways to change it."""
