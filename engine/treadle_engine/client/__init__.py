"""How a program finds an engine and calls it."""
