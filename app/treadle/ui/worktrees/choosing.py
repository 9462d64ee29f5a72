"""What the workspace of the preflight line opens: a choice at first, and later an explanation."""

from functools import partial

from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget

from treadle.ui import wording
from treadle.ui.failures import is_out_of_reach
from treadle.ui.hosts.wording import place_on
from treadle.ui.kit.filter import add_filter
from treadle.ui.kit.layouts import STRETCH, column
from treadle.ui.kit.popover import Popover
from treadle.ui.overview import Overview
from treadle.ui.thread.watch import ThreadWatch
from treadle.ui.worktrees.opening import open_in_editor, open_in_file_manager
from treadle_engine.contracts import operations
from treadle_engine.contracts.base import LOCAL_HOST
from treadle_engine.contracts.environments import Branches, SetWorkspace, ShowSource
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.preflight import Workspace
from treadle_engine.contracts.threads import Thread, WorkspaceChoice

_WIDTH = 420
_LISTED_BRANCHES = 200
_WITHOUT_FILTER = 8
_STATES = {
    "provisioning": "It is not ready yet. The first turn waits for it and its setup.",
    "retired": "It is retired. Unarchiving the thread brings it back.",
}


class WorkspaceChooser:
    def __init__(self, watch: ThreadWatch, overview: Overview, anchor: QWidget) -> None:
        self._watch = watch
        self._overview = overview
        self._anchor = anchor

    async def open(self) -> None:
        activity, preflight = self._watch.activity, self._watch.preflight
        if activity is None or preflight is None:
            return
        thread, workspace = activity.thread, preflight.workspace
        may_move = not (thread.runs or activity.live or thread.archived)
        branches = await self._branches(thread) if may_move else None
        popover = Popover(self._anchor, "Workspace", width=_WIDTH)
        if branches:
            self._add_choices(popover, thread, workspace, branches)
        else:
            self._add_explanation(popover, thread, workspace)
        self._add_openers(popover, workspace)
        popover.open()

    async def _branches(self, thread: Thread) -> Branches | None:
        request = ShowSource(project=thread.project, host=thread.host)
        try:
            return await self._watch.link.call(operations.PROJECT_BRANCHES, request)
        except TreadleError as error:
            if error.code == Code.WORKSPACE_MISSING or is_out_of_reach(error):
                return None
            raise

    def _add_choices(
        self, popover: Popover, thread: Thread, workspace: Workspace, branches: Branches
    ) -> None:
        sharers = self._sharers(thread)
        is_alone = thread.worktree and not sharers
        base = (workspace.base if is_alone else None) or branches.current
        popover.add_heading("Where this thread works")
        popover.add_option(
            "The project’s own folder",
            partial(self._move, WorkspaceChoice()),
            detail="The agent edits the files that you have open.",
            chosen=not thread.worktree,
        )
        lack = "has no commit yet" if branches.is_repository else "is not a git repository"
        popover.add_option(
            "A new worktree",
            partial(self._move_to_worktree, base if branches.items else None),
            detail="A copy of what is committed, on a branch of its own."
            if branches.items
            else f"It starts from a commit, and this folder {lack}.",
            aside=f"from {wording.clipped(base)}" if base and branches.items else "",
            chosen=is_alone,
        )
        if len(branches.items) > 1:
            offer = partial(self._offer_bases, branches, workspace.base if is_alone else None)
            popover.add_option("A new worktree from another branch…", offer)
        if others := self._other_worktrees(thread):
            popover.add_option(
                "Share a worktree with a thread…",
                partial(self._offer_threads, others, thread),
                detail=f"Shared with “{sharers[0].title}”." if thread.worktree and sharers else "",
                chosen=thread.worktree and not is_alone,
            )

    def _offer_bases(self, branches: Branches, chosen: str | None) -> None:
        popover = Popover(self._anchor, "Base", width=_WIDTH)
        popover.add_heading("Start from, and land on")
        is_long = len(branches.items) > _WITHOUT_FILTER
        search = add_filter(popover, "Filter the branches") if is_long else None
        for name in branches.items[:_LISTED_BRANCHES]:
            aside = "checked out" if name == branches.current else ""
            choose = partial(self._move_to_worktree, name)
            popover.add_option(name, choose, aside=aside, chosen=name == chosen)
        if len(branches.items) > _LISTED_BRANCHES:
            popover.add_note("There are more, which “treadle thread workspace --base” reaches.")
        popover.add(column(STRETCH))
        popover.open()
        if search:
            search.setFocus()

    def _offer_threads(self, others: list[Thread], thread: Thread) -> None:
        popover = Popover(self._anchor, "Share", width=_WIDTH)
        popover.add_heading("Work on the same files as")
        for other in others:
            popover.add_option(
                other.title,
                partial(self._move, WorkspaceChoice(share=other.id)),
                aside=wording.THREAD_STATUSES[other.status],
                chosen=other.environment == thread.environment,
            )
        popover.open()

    def _add_explanation(self, popover: Popover, thread: Thread, workspace: Workspace) -> None:
        popover.add_heading("Workspace")
        popover.add_note(place_on(workspace.host, workspace.path), "text")
        kind = "a worktree that Treadle manages" if workspace.managed else "your own folder"
        branch = f", on the branch {workspace.branch}" if workspace.branch else ""
        base = f" Its work lands on {workspace.base}." if workspace.base else ""
        if workspace.state == "missing":
            popover.add_note("This folder is not there.", "danger")
        else:
            popover.add_note(
                _STATES.get(workspace.state) or f"The agent works directly in {kind}{branch}.{base}"
            )
        if workspace.managed and (sharers := self._sharers(thread)):
            popover.add_note("Shared with " + ", ".join(f"“{each.title}”" for each in sharers))

    def _add_openers(self, popover: Popover, workspace: Workspace) -> None:
        if workspace.state == "provisioning":
            return
        link, host, path = self._watch.link, workspace.host, workspace.path
        popover.add_divider()
        if workspace.state == "ready":
            popover.add_option(
                "Open in editor", lambda: link.spawn(open_in_editor(link, host, path), link)
            )
        if workspace.state == "ready" and host == LOCAL_HOST:
            popover.add_option(
                "Open in file manager", lambda: link.spawn(open_in_file_manager(path), link)
            )
        popover.add_option("Copy the path", lambda: QGuiApplication.clipboard().setText(path))

    def _other_worktrees(self, thread: Thread) -> list[Thread]:
        threads = self._overview.threads_of(thread.project)
        beside = [each for each in threads if each.host == thread.host]
        return [each for each in beside if each.worktree and each.id != thread.id]

    def _sharers(self, thread: Thread) -> list[Thread]:
        others = self._other_worktrees(thread)
        return [each for each in others if each.environment == thread.environment]

    def _move_to_worktree(self, base: str | None) -> None:
        self._move(WorkspaceChoice(worktree=True, base=base, on_send=True))

    def _move(self, choice: WorkspaceChoice) -> None:
        request = SetWorkspace(thread=self._watch.thread_id, **choice.model_dump())
        self._watch.do("Checking…", self._watch.link.call(operations.THREAD_SET_WORKSPACE, request))
