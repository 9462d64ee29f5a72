"""The command line. It never imports Qt, and loads only the module of the command it runs."""

# Each command's module in `treadle.cli.commands`, in the order that help lists them.
COMMAND_MODULES = {
    "do": "work",
    "send": "work",
    "preflight": "work",
    "project": "projects",
    "agent": "agents",
    "thread": "threads",
    "run": "runs",
    "action": "actions",
    "rule": "actions",
    "settings": "system",
    "status": "system",
    "serve": "system",
    "shutdown": "system",
    "capabilities": "system",
    "backup": "system",
    "restore": "system",
    "call": "system",
}
