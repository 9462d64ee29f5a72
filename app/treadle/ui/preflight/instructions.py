"""The instructions that an agent is given: where they come from, and the project's own."""

from functools import partial

from PySide6.QtWidgets import QWidget

from treadle.ui import wording
from treadle.ui.hosts.wording import place_on
from treadle.ui.kit.popover import Popover
from treadle.ui.kit.sheet import Sheet
from treadle.ui.link import EngineLink
from treadle.ui.thread.watch import ThreadWatch
from treadle_engine.contracts import limits, operations
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.preflight import Instruction, Preflight
from treadle_engine.contracts.projects import ShowProject, UpdateProject


def explain_instructions(watch: ThreadWatch, anchor: QWidget) -> None:
    if (preflight := watch.preflight) is None:
        return
    agent, host = preflight.agent.title, preflight.workspace.host
    popover = Popover(anchor, "Instructions", width=460)
    edit = partial(edit_project_instructions, watch.link, anchor, preflight.project)

    def add(title: str, instruction: Instruction) -> None:
        change = f"{instruction.change} since the last run" if instruction.change else ""
        path = instruction.path
        popover.add_option(
            title,
            partial(_show_file, watch.link, anchor, instruction, host) if path else edit,
            detail=place_on(host, path) if path else "Kept by Treadle, for every agent",
            aside=" · ".join(filter(None, [change, wording.size(instruction.size)])),
            aside_tone="warning" if change else "muted",
        )

    present = [each for each in preflight.instructions if each.change != "removed"]
    read = [each for each in present if each.read]
    ignored = [each for each in present if not each.read]
    reads = "probably reads" if preflight.instructions_assumed else "reads"
    popover.add_heading(f"{agent} {reads}, in this order" if read else "Instructions")
    for number, instruction in enumerate(read, start=1):
        add(f"{number}. {instruction.name}", instruction)
    if caveat := _caveat(preflight, reads_any=bool(read)):
        popover.add_note(caveat)
    for instruction in preflight.instructions:
        if instruction.change == "removed":
            popover.add_note(f"Removed since the last run: {instruction.name}", "warning")
    if ignored:
        popover.add_divider()
        popover.add_heading(
            f"{agent} {'may ignore' if preflight.instructions_assumed else 'ignores'}"
        )
    for instruction in ignored:
        add(instruction.name, instruction)
    popover.add_divider()
    popover.add_option("Edit project instructions…", edit)
    popover.open()


def _caveat(preflight: Preflight, *, reads_any: bool) -> str:
    agent = preflight.agent.title
    if preflight.workspace.state == "provisioning":
        return f"The files that {agent} reads are known once the worktree is made."
    if preflight.workspace.state != "ready":
        return f"The files that {agent} reads are known once the folder is back."
    if preflight.instructions_assumed:
        return f"Treadle does not know which files {agent} reads, and assumes AGENTS.md."
    return "" if reads_any else f"This workspace has no instruction file that {agent} reads."


def _show_file(link: EngineLink, parent: QWidget, instruction: Instruction, host: str) -> None:
    about = f"{place_on(host, instruction.path or '')} · {wording.size(instruction.size)}"
    if instruction.size > limits.INSTRUCTION_FILE_BYTES:
        about += ". Only its beginning is shown."
    sheet = Sheet(link, parent, instruction.name, about, dismiss="Close", width=680)
    sheet.add_code("Instructions", instruction.text).setMinimumHeight(360)
    sheet.open()


def edit_project_instructions(link: EngineLink, parent: QWidget, project_id: str) -> None:
    link.spawn(_open_editor(link, parent, project_id), parent)


async def _open_editor(link: EngineLink, parent: QWidget, project_id: str) -> None:
    project = await link.call(operations.PROJECT_SHOW, ShowProject(project=project_id))
    sheet = Sheet(
        link,
        parent,
        f"Instructions for {project.name}",
        "Every agent in this project gets these beside your next message. "
        "Treadle keeps them, and writes nothing into the folder.",
        width=680,
    )
    editor = sheet.add_text("Project instructions", project.instructions)
    editor.moveCursor(editor.textCursor().MoveOperation.End)
    editor.setPlaceholderText("For example: Run the tests before you say that you are done.")
    editor.setMinimumHeight(300)

    async def save() -> None:
        text = editor.toPlainText()
        if len(text) > limits.INSTRUCTIONS_CHARS:
            raise TreadleError(
                Code.LIMIT,
                f"Instructions hold up to {limits.INSTRUCTIONS_CHARS:,} characters, "
                f"and these have {len(text):,}.",
            )
        request = UpdateProject(project=project_id, instructions=text)
        await link.call(operations.PROJECT_UPDATE, request)

    sheet.add_submit("Save", save)
    sheet.open()
