"""One outcome sent to several agents, and what each made of it."""
