"""What is declared of a command."""

from collections.abc import Callable
from dataclasses import dataclass

from treadle.ui.commands.target import Target
from treadle.ui.remote.absence import Absence
from treadle_engine.contracts.system import Settings


@dataclass(frozen=True)
class Command:
    title: str
    run: Callable[[Target], object]
    shortcut: str = ""
    offered: Callable[[Target], object] = lambda on: True
    """Asked only when the target has what the command's group needs."""
    in_main_window: bool = False
    """From a thread's own window, it brings the main window forward."""
    in_menus: bool = True
    needs_host: bool = False
    """While the thread's host is out of reach, it is disabled and says why."""

    def held_by(self, on: Target) -> Absence | None:
        return on.bench.overview.absence_of(on.thread.host) if self.needs_host else None

    def keys(self, settings: Settings) -> str:
        if self.shortcut == "Ctrl+Return" and settings.send_key == "ctrl_enter":
            return "Ctrl+Shift+Return"
        return self.shortcut
