"""Processes that Treadle owns: started, recorded, and ended with all that they started."""
