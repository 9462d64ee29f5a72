"""What the tests share: a scripted model, real agents, scratch homes and ways to wait."""
