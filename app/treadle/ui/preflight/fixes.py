"""What each kind of fix does when its button is pressed."""

import json
from pathlib import Path

from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget

from treadle.ui.kit.controls import Button
from treadle.ui.kit.sheet import Sheet, choose_folder
from treadle.ui.preflight.choices import Choices
from treadle.ui.thread.watch import ThreadWatch
from treadle_engine.contracts import operations
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.preflight import Finding, Fix
from treadle_engine.contracts.projects import RelocateProject
from treadle_engine.contracts.threads import ShowThread, StartFreshSession


def apply_fix(
    finding: Finding, fix: Fix, watch: ThreadWatch, choices: Choices, anchor: QWidget
) -> None:
    match fix.kind:
        case "call":
            watch.do("Working on it…", _call(watch, fix))
        case "recheck":
            choices.check_again()
        case "install" | "sign_in":
            _show_command(finding, fix, watch, anchor)
        case "choose_model":
            choices.offer_models(anchor)
        case "choose_authority":
            choices.offer_authorities(anchor)
        case "choose_folder":
            _ask_where_it_went(watch, anchor)
        case "fresh_session":
            watch.link.spawn(_offer_fresh_session(watch, anchor.window()), watch)


async def _call(watch: ThreadWatch, fix: Fix) -> None:
    operation = operations.find_operation(fix.operation or "")
    await watch.link.call(operation, operation.parse(json.dumps(fix.request)))


def _show_command(finding: Finding, fix: Fix, watch: ThreadWatch, parent: QWidget) -> None:
    how = "Run this in a terminal" if fix.command else "Do this with the agent's own program"
    explanation = f"{finding.message}\n\n{how}, then check again."
    sheet = Sheet(watch.link, parent, fix.label, explanation, dismiss="Close")
    if command := fix.command:
        sheet.add_code("Command", command).setFixedHeight(64)

        def copy() -> None:
            QGuiApplication.clipboard().setText(command)
            copy_button.setText("Copied")

        copy_button = Button("Copy", copy)
        sheet.add_button(copy_button)

    async def check() -> None:
        for blocker in (await watch.recheck_now()).blockers:
            if blocker.code == finding.code:
                raise TreadleError(Code.BLOCKED, f"Not yet. {blocker.message}")

    sheet.add_submit("Check again", check)
    sheet.open()


def _ask_where_it_went(watch: ThreadWatch, parent: QWidget) -> None:
    async def relocate(folder: Path) -> None:
        assert watch.preflight
        request = RelocateProject(project=watch.preflight.project, path=str(folder))
        await watch.link.call(operations.PROJECT_RELOCATE, request)

    title = "Where is the project's folder now?"
    choose_folder(parent, title, lambda folder: watch.do("Checking…", relocate(folder)))


async def _offer_fresh_session(watch: ThreadWatch, parent: QWidget) -> None:
    link, thread = watch.link, watch.thread_id
    recap = await link.call(operations.THREAD_RECAP, ShowThread(thread=thread))
    sheet = Sheet(
        link,
        parent,
        "Start a fresh session",
        "The agent will remember nothing of this thread but the recap below, "
        "which goes with your next message. Change it as you like.",
        width=640,
    )
    text = sheet.add_text("Recap", recap.text)
    text.setMinimumHeight(260)

    async def start() -> None:
        request = StartFreshSession(thread=thread, recap=text.toPlainText())
        await link.call(operations.THREAD_FRESH_SESSION, request)

    sheet.add_submit("Start fresh", start)
    sheet.open()
