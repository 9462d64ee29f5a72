"""What can be done with a thread's work: commit, land, push and pull request."""
