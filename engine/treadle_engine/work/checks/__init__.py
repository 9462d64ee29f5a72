"""The project's own commands, run by Treadle, and the trust that they need."""
