"""The commands. One more entry here is in the menus, the palette and the list of shortcuts."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Literal

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from treadle.installation import NOTICES
from treadle.ui import on_demand
from treadle.ui.commands.target import Target
from treadle.ui.hosts.enrolled import enrolled
from treadle.ui.licences import show_licences
from treadle.ui.link import EngineLink
from treadle.ui.remote.absence import Absence
from treadle.ui.thread import branching
from treadle.ui.thread.export import export_thread
from treadle.ui.thread.unarchiving import unarchive
from treadle.ui.work import acts
from treadle.ui.worktrees.opening import open_in_editor, open_in_file_manager
from treadle_engine.contracts import operations
from treadle_engine.contracts.agents import SHELL_AGENT
from treadle_engine.contracts.base import LOCAL_HOST
from treadle_engine.contracts.checks import RunChecks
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
    needs_host: bool = False
    """While the thread's host is out of reach, it is disabled and says why."""

    def held_by(self, on: Target) -> Absence | None:
        return on.bench.overview.absence_of(on.thread.host) if self.needs_host else None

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


def _has_folder(on: Target) -> bool:
    return on.thread.workspace_state == "ready"


def _has_hosts(on: Target) -> bool:
    return bool(enrolled(on.link).others)


def _can_work(on: Target) -> bool:
    return _has_folder(on) and not on.bench.overview.absence_of(on.thread.host)


def _has_work(on: Target) -> bool:
    return _has_run(on) and _can_work(on) and not on.thread.archived


def _change(fact: str, offered: Callable[[Target], object] = lambda on: True) -> Command:
    return Command(f"Change {fact}…", lambda on: on.choose(fact), offered=offered, in_menus=False)


def _has_model(on: Target) -> bool:
    composer = on.desk.page.composer
    return composer is not None and not (composer.runs_commands or on.thread.carried_by)


def _can_branch(on: Target) -> bool:
    return _has_run(on) and not on.thread.archived


def _act(
    title: str,
    ask: Callable[[EngineLink, QWidget, str], None],
    offered: Callable[[Target], object] = _has_work,
) -> Command:
    return Command(
        title, lambda on: ask(on.link, on.desk, on.thread_id), "", offered, in_menus=False
    )


def _add_host(on: Target) -> None:
    """Over the list, which then shows the outcome."""
    on.bench.open_settings("hosts", on.desk)
    on_demand.ask_for_host(on.link, on.desk)


def _run_checks(on: Target) -> None:
    on.desk.show_checks()
    on.do(operations.CHECK_RUN, RunChecks(thread=on.thread_id))


def _revert_last_run(on: Target) -> None:
    if run := on.desk.last_run:
        on_demand.ask_to_revert(on.link, on.desk, on.thread_id, run.id)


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
        "Fork thread…",
        lambda on: branching.ask_to_fork(on.link, on.desk, on.thread, on.take_up),
        offered=_can_branch,
        needs_host=True,
    ),
    Command(
        "New side chat",
        lambda on: on.spawn(branching.start_side_chat(on.link, on.thread, on.take_up)),
        "Ctrl+;",
        lambda on: _can_branch(on) and not on.thread.side_chat and on.thread.agent != SHELL_AGENT,
        needs_host=True,
    ),
    Command(
        "Continue with another agent…",
        lambda on: on.spawn(branching.ask_to_continue(on.link, on.desk, on.thread, on.take_up)),
        offered=_can_branch,
        needs_host=True,
    ),
    Command(
        "Send to thread…", Target.send_to_thread, "Ctrl+Shift+S", lambda on: not on.thread.archived
    ),
    Command(
        "Members…",
        lambda on: on_demand.MembersSheet(on.link, on.bench.overview, on.desk, on.thread).open(),
    ),
    Command(
        "Inbox and notes…", lambda on: on_demand.InboxSheet(on.link, on.desk, on.thread).open()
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
    Command(
        "Open in editor",
        lambda on: on.spawn(open_in_editor(on.link, on.thread.host, on.thread.workspace)),
        offered=_has_folder,
    ),
    Command(
        "Open in file manager",
        lambda on: on.spawn(open_in_file_manager(on.thread.workspace)),
        offered=lambda on: _has_folder(on) and on.thread.host == LOCAL_HOST,
    ),
    Command(
        "Compare the race",
        lambda on: on.bench.racing.compare(on.desk, on.thread.race),
        offered=lambda on: on.thread.race,
    ),
    Command("Archive thread", Target.archive, "Ctrl+Shift+W", lambda on: not on.thread.archived),
    Command(
        "Unarchive thread",
        lambda on: on.spawn(unarchive(on.link, on.desk, on.thread)),
        offered=lambda on: on.thread.archived,
    ),
    Command(
        "Delete thread…",
        lambda on: on.spawn(on_demand.ask_to_delete_thread(on.link, on.desk, on.thread)),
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
    Command("Show or hide changes", lambda on: on.desk.toggle_changes(), "Ctrl+D"),
    Command(
        "Show or hide the side chat",
        lambda on: on.desk.toggle_side_chat(),
        offered=lambda on: branching.side_chat_of(on.bench.overview, on.thread_id),
        in_menus=False,
    ),
    Command("Show checks", lambda on: on.desk.show_checks(), "Ctrl+Shift+K"),
    Command("Show the terminal", lambda on: on.desk.show_terminal(), "Ctrl+`"),
    Command("Show relayed messages", lambda on: on.desk.show_relay(), in_menus=False),
    Command("Run checks", _run_checks, offered=_can_work, in_menus=False),
    _act("Land…", acts.ask_to_land, lambda on: _has_work(on) and on.thread.worktree),
    _act("Commit…", acts.ask_to_commit),
    _act("Push…", acts.ask_to_push),
    _act("Open a pull request…", acts.ask_for_pull_request),
    Command(
        "Revert the last run…",
        _revert_last_run,
        offered=lambda on: _has_work(on) and on.desk.last_run and on.desk.last_run.changes,
        in_menus=False,
    ),
    Command(
        "Start a race…", lambda on: on.bench.racing.start(on.desk), in_menus=False, needs_host=True
    ),
    _change("agent"),
    _change("model", _has_model),
    _change("route", _has_model),
    _change("host", lambda on: _has_hosts(on) and not _has_run(on)),
    _change("workspace", lambda on: not _has_run(on)),
    _change("authority"),
    Command(
        "Find in this thread",
        lambda on: on.desk.page_in_use.narrative.open_find(),
        "Ctrl+F",
        _has_run,
    ),
    Command(
        "Find next",
        lambda on: on.desk.page_in_use.narrative.find_next(False),
        "F3",
        _has_run,
        in_menus=False,
    ),
    Command(
        "Find previous",
        lambda on: on.desk.page_in_use.narrative.find_next(True),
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
        lambda on: on.desk.page_in_use.narrative.setFocus(Qt.FocusReason.ShortcutFocusReason),
        "Ctrl+Shift+L",
        _has_run,
        in_menus=False,
    ),
]

_PROJECT = [
    Command(
        "New thread", lambda on: on.bench.new_thread(on.project_id), "Ctrl+N", in_main_window=True
    ),
    Command(
        "New manager thread",
        lambda on: on.bench.new_thread(on.project_id, manager=True),
        in_main_window=True,
    ),
    Command("Rename project…", Target.rename_project),
    Command(
        "Sources…",
        lambda on: on_demand.SourcesSheet(
            on.link, on.bench.overview, on.desk, on.project_id
        ).open(),
        offered=lambda on: len(enrolled(on.link).hosts) > 1,
    ),
    Command(
        "Pair with another project…",
        lambda on: on.bench.open_pairs(on.project_id, on.desk),
        offered=lambda on: len(on.bench.overview.projects) > 1,
    ),
    Command(
        "Edit project instructions…",
        lambda on: on_demand.edit_project_instructions(on.link, on.desk, on.project_id),
    ),
    Command(
        "Review and trust the project’s commands…",
        lambda on: on_demand.ask_to_trust(
            on.link, on.desk, on.project_id, on.thread.host if on.has_thread else None
        ),
        in_menus=False,
    ),
    Command(
        "Delete project…",
        lambda on: on.spawn(on_demand.ask_to_delete_project(on.link, on.desk, on.project)),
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
        lambda on: any(on.bench.other_unread()),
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
    Command(
        "Add a project on another host…",
        lambda on: on_demand.ask_for_remote_project(
            on.link, on.bench, lambda project: on.bench.open_project(project.id)
        ),
        offered=_has_hosts,
        in_main_window=True,
    ),
    Command("Add a host…", _add_host, in_menus=False),
    Command(
        "Undo archive",
        lambda on: on.bench.archiver.undo(),
        "Ctrl+Shift+T",
        lambda on: on.bench.archiver.last,
        in_main_window=True,
        in_menus=False,
    ),
    Command("Archived threads", lambda on: on.bench.list_archived(on.desk), in_menus=False),
    Command("Worktrees", lambda on: on.bench.list_worktrees(on.desk), in_menus=False),
    Command("Keyboard shortcuts", lambda on: on.bench.show_shortcuts(on.desk), "Ctrl+/"),
    Command("Settings", lambda on: on.bench.open_settings(None, on.desk), "Ctrl+,"),
    _settings_page("Settings: agents", "agents"),
    _settings_page("Settings: hosts", "hosts"),
    _settings_page("Settings: routes and keys", "routes"),
    _settings_page("Settings: standing approvals", "approvals"),
    _settings_page("Settings: clients and grants", "clients"),
    _settings_page("Settings: nodes and the outbox", "nodes"),
    _settings_page("Settings: project pairs", "pairs"),
    _settings_page("Settings: editor", "editor"),
    _settings_page("Settings: notifications", "notifications"),
    Command("Licences", lambda on: on.link.spawn(show_licences(), on.desk), "", lambda on: NOTICES),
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
        lambda on: on.bench.new_thread(on.project_id, host=host),
        in_main_window=True,
    )
