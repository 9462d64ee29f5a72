"""The four tools, on their way between an agent and the engine."""
