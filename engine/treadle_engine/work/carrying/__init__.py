"""Outside carriers: clients that carry the runs of a thread in place of an agent process."""
