"""Notes that wait in a thread's inbox until its agent's next prompt."""
