"""Starting a thread from another: a fork, a side chat, or the same work with another agent."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from treadle.ui.kit.segments import Segments
from treadle.ui.kit.sheet import Sheet, captioned
from treadle.ui.link import EngineLink
from treadle.ui.overview import Overview
from treadle.ui.race.entrants import EntrantRow, read_candidates
from treadle.ui.thread_index import latest
from treadle_engine.contracts import limits, operations
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.lineage import ContinueThread, ForkThread
from treadle_engine.contracts.threads import ShowThread, Thread

Begun = Callable[[Thread], object]

_PLACES = {False: "The same workspace", True: "A new worktree"}


def ask_to_fork(link: EngineLink, parent: QWidget, thread: Thread, begun: Begun) -> None:
    about = "A new thread goes on from here, and this one stays as it is."
    sheet = Sheet(link, parent, f"Fork “{thread.title}”", about)
    title = sheet.add_line("Title", placeholder="By default, named after this thread")
    title.setMaxLength(limits.NAME_CHARS)
    place = Segments("Where it works", _PLACES, False)
    sheet.body.addLayout(captioned("Where it works", place))

    async def fork() -> None:
        named = title.text().strip() or None
        request = ForkThread(thread=thread.id, worktree=place.value, title=named)
        made = await link.call(operations.THREAD_FORK, request)
        sheet.accept()
        begun(made)

    sheet.add_submit("Fork", fork)
    sheet.open()


def side_chat_of(overview: Overview, thread_id: str) -> Thread | None:
    return latest(each for each in overview.threads.under(thread_id) if each.side_chat)


async def ask_to_continue(link: EngineLink, parent: QWidget, thread: Thread, begun: Begun) -> None:
    recap = await link.call(operations.THREAD_RECAP, ShowThread(thread=thread.id))
    candidates = await read_candidates(link, thread.host)
    readers = {name: each for name, each in candidates.agents.items() if not each.runs_commands}
    about = (
        "A new thread starts in the same workspace. Its agent knows nothing of this one but the "
        "recap, which goes with your first message. Change it as you like."
    )
    sheet = Sheet(link, parent, "Continue with another agent", about, width=680)
    other = next((name for name in readers if name != thread.agent), thread.agent)
    choice = EntrantRow(candidates._replace(agents=readers), other, thread.route or "", "")
    choice.leave.hide()
    sheet.body.addWidget(choice)
    text = sheet.add_text("Recap", recap.text)
    text.setMinimumHeight(240)

    async def go_on() -> None:
        if not readers:
            raise TreadleError(Code.INVALID, "Enable an agent with a model first, in Settings.")
        chosen = choice.entrant()
        request = ContinueThread(
            thread=thread.id,
            agent=chosen.agent,
            model=chosen.model,
            route=chosen.route,
            recap=text.toPlainText(),
        )
        made = await link.call(operations.THREAD_CONTINUE_WITH, request)
        sheet.accept()
        begun(made)

    sheet.add_submit("Continue", go_on)
    sheet.open()
