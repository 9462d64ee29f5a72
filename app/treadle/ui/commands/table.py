"""The commands. One more entry here is in the menus, the palette and the list of shortcuts."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from PySide6.QtCore import Qt

from treadle.ui.commands.target import Target
from treadle.ui.preflight.instructions import edit_project_instructions
from treadle.ui.thread.export import export_thread
from treadle_engine.contracts import operations
from treadle_engine.contracts.system import Settings, ThemeMode, UpdateSettings

Group = Literal["Thread", "Work", "Project", "Go", "View", "Treadle"]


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

    def keys(self, settings: Settings) -> str:
        if self.shortcut == "Ctrl+Return" and settings.send_key == "ctrl_enter":
            return "Ctrl+Shift+Return"
        return self.shortcut


def _go(title: str, run: Callable[[Target], object], shortcut: str) -> Command:
    return Command(title, run, shortcut, lambda on: on.bench.overview.threads, in_main_window=True)


def _theme(title: str, mode: ThemeMode) -> Command:
    return Command(
        title,
        lambda on: on.do(operations.SETTINGS_UPDATE, UpdateSettings(theme=mode)),
        offered=lambda on: on.link.settings.theme != mode,
    )


def _settings_page(title: str, page: str) -> Command:
    return Command(title, lambda on: on.bench.open_settings(page, on.desk), in_menus=False)


def _has_run(on: Target) -> bool:
    return on.thread.runs > 0


_THREAD = [
    Command("Rename thread…", Target.rename_thread, "F2"),
    Command("Pin thread", lambda on: on.pin(True), offered=lambda on: not on.thread.pinned),
    Command("Unpin thread", lambda on: on.pin(False), offered=lambda on: on.thread.pinned),
    Command("Mark as read", Target.mark_read, offered=lambda on: on.thread.unread),
    Command(
        "Mark as unread",
        Target.mark_unread,
        "Ctrl+Shift+M",
        lambda on: _has_run(on) and not on.thread.unread,
    ),
    Command(
        "Open in a new window",
        lambda on: on.bench.windows.open(on.thread_id),
        "Ctrl+Shift+N",
        lambda on: on.desk is on.bench.desk,
    ),
    Command(
        "Export as Markdown…",
        lambda on: export_thread(on.link, on.desk, on.thread, "markdown"),
        offered=_has_run,
    ),
    Command(
        "Export as JSON…",
        lambda on: export_thread(on.link, on.desk, on.thread, "json"),
        offered=_has_run,
    ),
]

_WORK = [
    Command(
        "Steer with this message",
        lambda on: on.desk.composer.steer() if on.desk.composer else None,
        "Ctrl+Return",
        lambda on: on.desk.composer and on.desk.composer.can_steer,
    ),
    Command(
        "Stop",
        lambda on: on.desk.composer.stop() if on.desk.composer else None,
        "Ctrl+.",
        lambda on: on.desk.composer and on.desk.composer.can_stop,
    ),
    Command(
        "Attach files…",
        lambda on: on.desk.composer.choose_files() if on.desk.composer else None,
        "Ctrl+Shift+A",
        in_menus=False,
    ),
    Command(
        "Show or hide changes",
        lambda on: on.desk.toggle_changes(),
        "Ctrl+D",
        lambda on: on.desk.last_run or on.desk.evidence.isVisible(),
    ),
    Command(
        "Find in this thread", lambda on: on.desk.page.narrative.open_find(), "Ctrl+F", _has_run
    ),
    Command(
        "Find next",
        lambda on: on.desk.page.narrative.find_next(False),
        "F3",
        _has_run,
        in_menus=False,
    ),
    Command(
        "Find previous",
        lambda on: on.desk.page.narrative.find_next(True),
        "Shift+F3",
        _has_run,
        in_menus=False,
    ),
    Command(
        "Show usage, cost and quota",
        lambda on: on.desk.page.header.explain_usage(),
        offered=_has_run,
        in_menus=False,
    ),
    Command("Go to the message", lambda on: on.desk.focus_composer(), "Ctrl+L", in_menus=False),
    Command(
        "Go to the conversation",
        lambda on: on.desk.page.narrative.setFocus(Qt.FocusReason.ShortcutFocusReason),
        "Ctrl+Shift+L",
        _has_run,
        in_menus=False,
    ),
]

_PROJECT = [
    Command(
        "New thread", lambda on: on.bench.new_thread(on.project_id), "Ctrl+N", in_main_window=True
    ),
    Command("Rename project…", Target.rename_project),
    Command(
        "Edit project instructions…",
        lambda on: edit_project_instructions(on.link, on.desk, on.project_id),
    ),
]

_GO = [
    Command(
        "Go to what needs you", lambda on: on.bench.show_waiting(), "Ctrl+J", in_main_window=True
    ),
    Command(
        "Next unread thread",
        lambda on: on.bench.show_unread(),
        "Ctrl+Shift+J",
        lambda on: on.bench.next_unread(),
        in_main_window=True,
    ),
    _go("Next thread", lambda on: on.bench.step(1), "Ctrl+PgDown"),
    _go("Previous thread", lambda on: on.bench.step(-1), "Ctrl+PgUp"),
    _go("Go to the sidebar", lambda on: on.bench.focus_sidebar(), "Ctrl+Shift+E"),
]

_VIEW = [
    Command("Larger text", lambda on: on.resize_text(10), "Ctrl+="),
    Command("Smaller text", lambda on: on.resize_text(-10), "Ctrl+-"),
    Command(
        "Normal text size",
        lambda on: on.do(operations.SETTINGS_UPDATE, UpdateSettings(text_percent=100)),
        "Ctrl+0",
        lambda on: on.link.settings.text_percent != 100,
    ),
    _theme("Use the light theme", "light"),
    _theme("Use the dark theme", "dark"),
    _theme("Use the system’s theme", "system"),
]

PALETTE = Command("Search or run a command", lambda on: on.desk.palette_requested.emit(), "Ctrl+K")

_TREADLE = [
    PALETTE,
    Command(
        "Add a project…",
        lambda on: on.bench.add_project(),
        "Ctrl+O",
        in_main_window=True,
        in_menus=False,
    ),
    Command("Keyboard shortcuts", lambda on: on.bench.show_shortcuts(on.desk), "Ctrl+/"),
    Command("Settings", lambda on: on.bench.open_settings(None, on.desk), "Ctrl+,"),
    _settings_page("Settings: agents", "agents"),
    _settings_page("Settings: routes and keys", "routes"),
    _settings_page("Settings: standing approvals", "approvals"),
    _settings_page("Settings: notifications", "notifications"),
    Command(
        "Close this window",
        lambda on: on.desk.window().close(),
        "Ctrl+W",
        lambda on: on.desk is not on.bench.desk,
    ),
    Command("Quit", lambda on: on.bench.quit_requested.emit(), "Ctrl+Q"),
]

COMMANDS: dict[Group, list[Command]] = {
    "Thread": _THREAD,
    "Work": _WORK,
    "Project": _PROJECT,
    "Go": _GO,
    "View": _VIEW,
    "Treadle": _TREADLE,
}


def offered(group: Group, on: Target) -> list[Command]:
    if group in ("Thread", "Work") and not on.has_thread:
        return []
    if group == "Project" and not on.has_project:
        return []
    return [command for command in COMMANDS[group] if command.offered(on)]
