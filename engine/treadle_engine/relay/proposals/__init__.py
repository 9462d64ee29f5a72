"""What agents propose, and managers' children."""
