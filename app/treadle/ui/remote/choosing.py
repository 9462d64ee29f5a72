"""What the host of the preflight line opens: how it stands, and at first a choice of machine."""

from functools import partial

from PySide6.QtWidgets import QWidget

from treadle.ui.hosts.enrolled import enrolled
from treadle.ui.hosts.sheet import open_host
from treadle.ui.hosts.sources import SourcesSheet
from treadle.ui.hosts.wording import STATES, host_title, path_on
from treadle.ui.kit.popover import Popover
from treadle.ui.overview import Overview
from treadle.ui.thread.watch import ThreadWatch
from treadle_engine.contracts import operations
from treadle_engine.contracts.base import LOCAL_HOST
from treadle_engine.contracts.environments import SetWorkspace
from treadle_engine.contracts.hosts import HostInfo
from treadle_engine.contracts.threads import Thread


def offer_hosts(watch: ThreadWatch, overview: Overview, anchor: QWidget) -> None:
    if (activity := watch.activity) is None:
        return
    link, thread = watch.link, activity.thread
    hosts, project = enrolled(link).hosts, overview.projects.get(thread.project)
    if project is None or (own := hosts.get(thread.host)) is None:
        return
    popover = Popover(anchor, "Host", width=420)
    if thread.runs or activity.live or thread.archived:
        popover.add_heading(f"{host_title(own.name)} · {STATES[own.state][0]}")
        _explain(popover, own)
        popover.add_note("A thread that has run stays on its machine.")
        popover.add_divider()
    else:
        popover.add_heading("The machine that this thread runs on")
        for source in project.sources:
            if host := hosts.get(source.host):
                state, tone = STATES[host.state]
                popover.add_option(
                    host_title(host.name),
                    partial(_move, watch, thread, host.name),
                    detail=path_on(source.host, source.path),
                    aside=state if host.way else "",
                    aside_tone=tone,
                    chosen=host is own,
                )
        if own.way:
            _explain(popover, own)
        popover.add_divider()
        popover.add_option(
            "Add the project’s folder on another machine…",
            lambda: SourcesSheet(link, overview, anchor, project.id).open(),
        )
    if own.name != LOCAL_HOST:
        popover.add_option("Show this host in Settings", lambda: open_host(link, anchor, own.name))
    popover.open()


def _explain(popover: Popover, host: HostInfo) -> None:
    if host.way is None:
        popover.add_note("The agent runs here, and quitting Treadle interrupts it.")
        return
    if host.problem:
        popover.add_note(host.problem.message, "text")
    popover.add_note(
        f"The agent, its checks and its terminal run at {host.way.ssh}, over SSH. "
        "A run goes on there while this machine is away."
    )


def _move(watch: ThreadWatch, thread: Thread, host: str) -> None:
    if host != thread.host:
        apart = thread.worktree
        request = SetWorkspace(thread=thread.id, host=host, worktree=apart, on_send=apart)
        watch.do("Checking…", watch.link.call(operations.THREAD_SET_WORKSPACE, request))
