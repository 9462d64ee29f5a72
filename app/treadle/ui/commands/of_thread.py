"""The commands that act on one thread, and on its work."""

from collections.abc import Callable

from PySide6.QtCore import Qt

from treadle.ui import on_demand
from treadle.ui.commands.command import Command
from treadle.ui.commands.target import Target
from treadle.ui.preflight.line import Fact, PreflightLine
from treadle.ui.thread import branching
from treadle.ui.thread.export import export_thread
from treadle.ui.thread.unarchiving import unarchive
from treadle.ui.work import acts
from treadle.ui.worktrees.opening import open_in_editor, open_in_file_manager
from treadle_engine.contracts import operations
from treadle_engine.contracts.agents import SHELL_AGENT
from treadle_engine.contracts.base import LOCAL_HOST
from treadle_engine.contracts.checks import RunChecks
from treadle_engine.contracts.landing import WorkOffer


def _has_run(on: Target) -> bool:
    return on.thread.runs > 0


def _has_folder(on: Target) -> bool:
    return on.thread.workspace_state == "ready"


def _can_work(on: Target) -> bool:
    return _has_folder(on) and not on.bench.overview.absence_of(on.thread.host)


def _has_work(on: Target) -> bool:
    return _has_run(on) and _can_work(on) and not on.thread.archived


def _change(
    title: str,
    fact: Callable[[PreflightLine], Fact],
    offered: Callable[[Target], object] = lambda on: True,
) -> Command:
    def press(on: Target) -> None:
        if dock := on.desk.page.dock:
            fact(dock.line).click()

    return Command(title, press, offered=offered, in_menus=False)


def _has_model(on: Target) -> bool:
    composer = on.desk.page.composer
    return composer is not None and not (composer.runs_commands or on.thread.carried_by)


def _can_branch(on: Target) -> bool:
    return _has_run(on) and not on.thread.archived


def _act(
    title: str,
    act: WorkOffer,
    offered: Callable[[Target], object] = _has_work,
) -> Command:
    return Command(
        title,
        lambda on: acts.ask_to_act(on.link, on.desk, on.thread_id, act),
        "",
        offered,
        in_menus=False,
    )


def _run_checks(on: Target) -> None:
    on.desk.show_checks()
    on.do(operations.CHECK_RUN, RunChecks(thread=on.thread_id))


def _revert_last_run(on: Target) -> None:
    if run := on.desk.last_run:
        on_demand.ask_to_revert(on.link, on.desk, on.thread_id, run.id)


THREAD = [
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
        Target.start_side_chat,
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

WORK = [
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
    _act("Land…", "land", lambda on: _has_work(on) and on.thread.worktree),
    _act("Commit…", "commit"),
    _act("Push…", "push"),
    _act("Open a pull request…", "pull_request"),
    Command(
        "Revert the last run…",
        _revert_last_run,
        offered=lambda on: _has_work(on) and on.desk.last_run and on.desk.last_run.changes,
        in_menus=False,
    ),
    Command(
        "Start a race…", lambda on: on.bench.racing.start(on.desk), in_menus=False, needs_host=True
    ),
    _change("Change agent…", lambda line: line.agent),
    _change("Change model…", lambda line: line.model, _has_model),
    _change("Change route…", lambda line: line.route, _has_model),
    _change(
        "Change host…", lambda line: line.host, lambda on: on.has_other_hosts and not _has_run(on)
    ),
    _change("Change workspace…", lambda line: line.workspace, lambda on: not _has_run(on)),
    _change("Change authority…", lambda line: line.authority),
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
