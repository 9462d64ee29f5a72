"""What happens where the code is: agents, processes and workspaces."""
