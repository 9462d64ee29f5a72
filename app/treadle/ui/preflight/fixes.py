"""What each kind of fix does when its button is pressed."""

import json
from functools import partial

from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from treadle.ui.checks.job_output import show_job
from treadle.ui.checks.trust import ask_to_trust
from treadle.ui.hosts.browser import choose_folder_on
from treadle.ui.hosts.fixes import apply_host_fix
from treadle.ui.kit.sheet import Sheet
from treadle.ui.link import EngineLink
from treadle.ui.preflight.choices import Choices
from treadle.ui.preflight.install import InstallSheet
from treadle.ui.preflight.route_form import ask_for_key
from treadle.ui.preflight.sign_in import SignInSheet
from treadle.ui.thread.watch import ThreadWatch
from treadle_engine.contracts import operations
from treadle_engine.contracts.agents import Agent
from treadle_engine.contracts.preflight import Fix
from treadle_engine.contracts.projects import RelocateProject
from treadle_engine.contracts.threads import ShowThread, StartFreshSession


def apply_fix(fix: Fix, watch: ThreadWatch, choices: Choices, anchor: QWidget) -> None:
    if apply_host_fix(watch.link, anchor, fix):
        return
    match fix.kind:
        case "call":
            watch.do("Working on it…", _call(watch, choices, fix))
        case "recheck":
            choices.check_again()
        case "install" if watch.preflight:
            InstallSheet(watch.link, anchor, watch.preflight.agent).open()
        case "sign_in" if watch.preflight:
            SignInSheet(
                watch.link, anchor, watch.preflight.agent, partial(_agent_now, watch)
            ).open()
        case "choose_route":
            choices.offer_routes(anchor)
        case "enter_key":
            ask_for_key(watch.link, anchor, fix.subject or "")
        case "remove_attachment" | "allow_secret":
            watch.message_fix_requested.emit(fix)
        case "choose_model":
            choices.offer_models(anchor)
        case "choose_authority":
            choices.offer_authorities(anchor)
        case "choose_workspace":
            choices.offer_workspaces(anchor)
        case "trust" if fix.subject:
            ask_to_trust(watch.link, anchor, fix.subject, watch.host)
        case "show_job" if fix.subject:
            show_job(watch.link, anchor, fix.subject)
        case "choose_folder":
            _ask_where_it_went(watch, anchor)
        case "fresh_session":
            watch.link.spawn(_offer_fresh_session(watch, anchor.window()), watch)


async def call_fix(link: EngineLink, fix: Fix) -> object:
    operation = operations.find_operation(fix.operation or "")
    return await link.call(operation, operation.parse(json.dumps(fix.request)))


async def _call(watch: ThreadWatch, choices: Choices, fix: Fix) -> None:
    reply = await call_fix(watch.link, fix)
    if fix.operation == operations.RELAY_FORK.name and isValid(choices):
        choices.forked.emit(reply)


async def _agent_now(watch: ThreadWatch) -> Agent:
    return (await watch.recheck_now()).agent


def _ask_where_it_went(watch: ThreadWatch, parent: QWidget) -> None:
    link, host = watch.link, watch.host
    assert watch.preflight
    project = watch.preflight.project

    async def relocate(folder: str) -> None:
        request = RelocateProject(project=project, host=host, path=folder)
        await link.call(operations.PROJECT_RELOCATE, request)

    title = "Where is the project's folder now?"
    choose_folder_on(link, parent, host, title, relocate)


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
