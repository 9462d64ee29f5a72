"""What each operation of the contract does."""

from treadle_engine.work.operations import actions, agents, projects, runs, system, threads

HANDLERS = {
    operation: handler
    for module in (actions, agents, projects, runs, system, threads)
    for operation, handler in module.handles.table.items()
}
