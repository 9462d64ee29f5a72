"""The commands that need no thread: of a project, of the view and of Treadle itself."""

from collections.abc import Callable

from treadle.installation import NOTICES
from treadle.ui import on_demand
from treadle.ui.commands.command import Command
from treadle.ui.commands.target import Target
from treadle.ui.hosts.enrolled import enrolled
from treadle.ui.licences import show_licences
from treadle_engine.contracts import operations
from treadle_engine.contracts.system import ThemeMode, UpdateSettings


def _go(title: str, run: Callable[[Target], object], shortcut: str) -> Command:
    return Command(title, run, shortcut, lambda on: on.bench.overview.threads, in_main_window=True)


def _theme(title: str, mode: ThemeMode) -> Command:
    return Command(
        title,
        lambda on: on.do(operations.SETTINGS_UPDATE, UpdateSettings(theme=mode)),
        offered=lambda on: on.link.settings.theme != mode,
    )


def _settings_page(title: str, page: str) -> Command:
    return Command(title, lambda on: on.open_settings(page), in_menus=False)


def _add_host(on: Target) -> None:
    """Over the list, which then shows the outcome."""
    on.open_settings("hosts")
    on_demand.ask_for_host(on.link, on.desk)


PROJECT = [
    Command(
        "New thread",
        lambda on: on.bench.opener.new_thread(on.project_id),
        "Ctrl+N",
        in_main_window=True,
    ),
    Command(
        "New manager thread",
        lambda on: on.bench.opener.new_thread(on.project_id, manager=True),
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
        lambda on: on.open_settings("pairs"),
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

GO = [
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

VIEW = [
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

TREADLE = [
    PALETTE,
    Command(
        "Add a project…",
        lambda on: on.bench.opener.add_project(),
        "Ctrl+O",
        in_main_window=True,
        in_menus=False,
    ),
    Command(
        "Add a project on another host…",
        lambda on: on_demand.ask_for_remote_project(
            on.link, on.bench, lambda project: on.bench.opener.open_project(project.id)
        ),
        offered=lambda on: on.has_other_hosts,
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
    Command("Archived threads", Target.list_archived, in_menus=False),
    Command("Worktrees", Target.list_worktrees, in_menus=False),
    Command("Keyboard shortcuts", lambda on: on_demand.show_shortcuts(on.link, on.desk), "Ctrl+/"),
    Command("Settings", Target.open_settings, "Ctrl+,"),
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
