import asyncio

import pytest
from PySide6.QtCore import QObject

from treadle.ui.link import Refresher
from treadle_engine.contracts import operations
from treadle_engine.contracts.threads import ShowThread


def test_a_commit_arrives_as_a_change(link, call, until, tmp_path):
    changes = []
    link.changed.connect(lambda *entry: changes.append(entry))
    project = call(operations.PROJECT_ADD, path=str(tmp_path))
    until(lambda: ("project", project.id) in changes)


def test_a_refusal_becomes_a_sentence(link, until):
    link.spawn(link.call(operations.THREAD_SHOW, ShowThread(thread="nothing")), link)
    [message] = until(lambda: link.failures)
    assert "nothing" in message


@pytest.mark.logs_error("Unexpected failure in the window")
def test_an_unforeseen_fault_is_shown_and_logged(link, until):
    async def faulty():
        raise ValueError("no such colour")

    link.spawn(faulty(), link)
    [message] = until(lambda: link.failures)
    assert "no such colour" in message


def test_a_task_ends_with_its_owner(link, until):
    owner = QObject(link)
    task = link.spawn(asyncio.Event().wait(), owner)
    owner.deleteLater()
    until(task.cancelled)
    assert link.failures == []


def test_requests_during_a_refresh_cause_one_more(link, until, finish):
    steps, gate = [], asyncio.Event()

    async def refresh():
        steps.append("start")
        await gate.wait()
        steps.append("end")

    refresher = Refresher(link, link, refresh)
    refresher.request()
    until(lambda: steps)
    for _ in range(3):
        refresher.request()
    gate.set()
    until(lambda: len(steps) >= 4)
    finish(asyncio.sleep(0))
    assert steps == ["start", "end", "start", "end"]
