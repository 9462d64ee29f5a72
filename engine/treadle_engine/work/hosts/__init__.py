"""The machines that run agents."""
