"""Every command by its group, and which of them are on offer."""

from functools import cache
from typing import Literal

from treadle.ui.commands.command import Command
from treadle.ui.commands.of_thread import THREAD, WORK
from treadle.ui.commands.of_window import GO, PROJECT, TREADLE, VIEW
from treadle.ui.commands.target import Target
from treadle.ui.hosts.enrolled import enrolled
from treadle_engine.contracts.base import LOCAL_HOST

Group = Literal["Thread", "Work", "Project", "Go", "View", "Treadle"]


COMMANDS: dict[Group, list[Command]] = {
    "Thread": THREAD,
    "Work": WORK,
    "Project": PROJECT,
    "Go": GO,
    "View": VIEW,
    "Treadle": TREADLE,
}


def offered(group: Group, on: Target) -> list[Command]:
    if group in ("Thread", "Work") and not on.has_thread:
        return []
    if group == "Project" and not on.has_project:
        return []
    commands = [command for command in COMMANDS[group] if command.offered(on)]
    if group == "Project":
        commands[1:1] = map(_new_thread_on, _hosts_to_start_on(on))
    return commands


def _hosts_to_start_on(on: Target) -> list[str]:
    """None for a project on one machine, where a new thread has no choice."""
    sources = on.project.sources if len(on.project.sources) > 1 else []
    return [source.host for source in sources if source.host in enrolled(on.link).usable]


@cache
def _new_thread_on(host: str) -> Command:
    """Cached, since a command is checked to be still on offer before it runs."""
    return Command(
        f"New thread on {'this machine' if host == LOCAL_HOST else host}",
        lambda on: on.bench.opener.new_thread(on.project_id, host=host),
        in_main_window=True,
    )
