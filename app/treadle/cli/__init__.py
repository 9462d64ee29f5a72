"""The command line. It never imports Qt, and loads only the module of the command it runs."""

# Each command's module in `treadle.cli.commands`, in the order that help lists them.
COMMAND_MODULES = {
    "do": "work",
    "send": "work",
    "preflight": "work",
    "needs": "attention",
    "search": "search",
    "project": "projects",
    "agent": "agents",
    "route": "routes",
    "thread": "threads",
    "run": "runs",
    "attachment": "attachments",
    "action": "actions",
    "rule": "actions",
    "notice": "attention",
    "terminal": "terminals",
    "settings": "system",
    "status": "system",
    "serve": "system",
    "shutdown": "system",
    "capabilities": "system",
    "backup": "system",
    "restore": "system",
    "call": "system",
}
