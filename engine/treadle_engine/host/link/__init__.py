"""The host contract across a pipe: the wire, and the engine's end of it."""
