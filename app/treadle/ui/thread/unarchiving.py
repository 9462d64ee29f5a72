"""Bringing a thread back, which its owners must do first."""

from PySide6.QtWidgets import QWidget

from treadle.ui import wording
from treadle.ui.kit.careful_sheet import CarefulSheet
from treadle.ui.link import EngineLink
from treadle_engine.contracts import operations
from treadle_engine.contracts.threads import ShowThread, Thread, UnarchiveThread


async def unarchive(link: EngineLink, parent: QWidget, thread: Thread) -> None:
    owners = await _archived_owners(link, thread)

    async def bring_back() -> None:
        for each in (*reversed(owners), thread):
            await link.call(operations.THREAD_UNARCHIVE, UnarchiveThread(thread=each.id))

    if not owners:
        await bring_back()
        return
    about = f"“{thread.title}” cannot come back before its owner, “{owners[0].title}”."
    if above := len(owners[1:]):
        about += f" That one has {wording.counted(above, 'archived owner')} above it too."
    about += " Whatever else they own stays archived."
    sheet = CarefulSheet(link, parent, "Unarchive its owner too?", about)
    sheet.add_submit(f"Unarchive {wording.counted(len(owners) + 1, 'thread')}", bring_back)
    sheet.open()


async def _archived_owners(link: EngineLink, thread: Thread) -> list[Thread]:
    """The nearest first."""
    owners = []
    while thread.owner:
        thread = await link.call(operations.THREAD_SHOW, ShowThread(thread=thread.owner))
        if not thread.archived:
            break
        owners.append(thread)
    return owners
