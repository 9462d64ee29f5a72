"""One thread on screen."""
