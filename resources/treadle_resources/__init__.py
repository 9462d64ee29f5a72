"""Data shipped with Treadle: the agent catalogue, themes and icons."""
