"""Every change that spans rooms, and the handler of each operation.

Begin with `workshop`, which puts the parts together, and `operations`, where each call arrives.
Then follow one run:

- `preflight` says whether it may go, and `admission` commits it to its thread's queue.
- `dispatcher` picks it, and `starter` hands it to an agent's process, one of the `carriers`.
- `observer` commits what the agent does. `approvals` and `turn_control` let the user step in.
- `ending` gives it its true status. `settler` takes its `evidence` and writes the receipt.
- `watchdog`, `recovery`, `adoption` and `reconciliation` deal with silence, crashes and outages.

Each folder is one feature, and most start at their `service`. A feature joins a run's life through
`hooks`, does its long work as `jobs`, and puts its questions to the user as `choices`.
"""
