"""Programs on pseudo-terminals: a shell, or an agent's own sign-in."""
