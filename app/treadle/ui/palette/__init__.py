"""One field for every command, every thread, and all that was said in them."""
