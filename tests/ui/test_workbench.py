import json
from datetime import UTC, datetime, timedelta

from PySide6.QtCore import QCoreApplication, QEvent, Qt

from tests.ui.driver import Driver
from treadle.ui.frame import Frame
from treadle.ui.narrative.documents import plain_text
from treadle.ui.overview import Overview
from treadle.ui.thread.starting import ThreadStarter
from treadle.ui.thread.usage import summary
from treadle.ui.workbench import Workbench
from treadle_engine.contracts import operations
from treadle_engine.contracts.evidence import Usage

CONTROL = Qt.KeyboardModifier.ControlModifier
CONTROL_SHIFT = CONTROL | Qt.KeyboardModifier.ShiftModifier


def run(call, thread, text):
    return call(
        operations.RUN_WAIT, run=call(operations.THREAD_SEND, thread=thread.id, text=text).id
    )


def test_a_second_window_works_alone_and_comes_back(
    window, shell_thread, call, link, finish, screenshot
):
    bench = window.bench
    other = call(operations.THREAD_NEW, project=shell_thread.project, title="Other")
    call(operations.THREAD_UPDATE, thread=shell_thread.id, title="Build")
    window.open_thread(shell_thread)
    window.type("echo from the ")
    window.press(Qt.Key.Key_N, CONTROL_SHIFT)
    second = bench.windows.by_thread[shell_thread.id]
    window.until(second.isActiveWindow)
    bench.show_thread(other.id)
    assert bench.is_looking_at(shell_thread.id)
    assert not bench.is_looking_at(other.id)

    there = Driver(window.qtbot, window.until, second, second.desk)
    there.wait_for_preflight()
    there.send("second; sleep 600")
    there.see("echo from the second; sleep 600")
    assert second.windowTitle() == "Build · Treadle"
    screenshot(second, "second-window")
    there.until(lambda: there.composer.can_stop)
    there.press(Qt.Key.Key_Period, CONTROL)
    there.until(lambda: there.activity.last)
    link.failed.emit("The disk is full.")
    there.see("The disk is full.")
    link.failures.clear()
    window.frame.stopped_banner.say("The engine was shut down.")
    there.see("The engine was shut down.")
    with window.qtbot.waitSignal(window.frame.retry_requested):
        there.click("Start")
    window.frame.stopped_banner.hide()
    assert second.stopped_banner.isHidden()
    second.setWindowState(Qt.WindowState.WindowMaximized | Qt.WindowState.WindowMinimized)
    bench.windows.open(shell_thread.id)
    assert second.windowState() == Qt.WindowState.WindowMaximized

    frame = Frame()
    next_launch = Workbench(link, frame)
    frame.show_content(next_launch)
    finish(next_launch.load())
    next_launch.begin([])
    assert next_launch.open_thread.id == other.id
    window.until(next_launch.windows.by_thread[shell_thread.id].isActiveWindow)
    window.press(Qt.Key.Key_W, CONTROL)
    next_launch.begin([])
    assert next_launch.windows.by_thread == {}
    frame.deleteLater()
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


def test_an_export_replaces_a_file_only_when_told_to(window, shell_thread, call, link, tmp_path):
    run(call, shell_thread, "echo ex''ported")
    window.open_thread(shell_thread)
    window.choose_from_menu("Export as Markdown…")
    window.pick_folder(tmp_path / "notes")
    window.see("Exported to")
    assert "exported" in (tmp_path / "notes.md").read_text()

    taken = tmp_path / "taken.json"
    taken.write_text("mine")
    window.choose_from_menu("Export as JSON…")
    window.pick_folder(taken)
    window.see("Replace the file?")
    assert taken.read_text() == "mine"
    window.click("Replace")
    window.until(lambda: window.front() is window.frame)
    assert "exported" in json.dumps(json.loads(taken.read_text()))


def test_a_new_thread_takes_the_last_settings_but_never_full(window, faulty_thread, call):
    def next_after(thread, **settings):
        call(operations.THREAD_UPDATE, thread=thread.id, **settings)
        run(call, thread, "hello")
        window.until(lambda: window.bench.overview.threads[thread.id].runs)
        window.click_row(thread.project)
        window.until(lambda: window.bench.open_thread and not window.bench.open_thread.runs)
        return window.bench.open_thread

    second = next_after(faulty_thread, authority="edit", model="large")
    assert (second.agent, second.authority, second.model) == ("faulty", "edit", "large")
    third = next_after(second, authority="full", model="small")
    assert (third.authority, third.model) == ("ask", "small")


def test_a_route_is_carried_over_while_it_exists(link, call, finish, shell_thread):
    call(operations.ROUTE_ADD, name="local", url="http://127.0.0.1:9", apis=["openai-chat"])
    used = shell_thread.model_copy(update={"id": "used", "runs": 1, "route": "local", "model": "m"})
    starter = ThreadStarter(link, overview := Overview(link, link))
    overview.include(used)
    new = finish(starter.carry_over(shell_thread))
    assert (new.route, new.model) == ("local", "m")
    call(operations.ROUTE_REMOVE, route="local")
    fresh = call(operations.THREAD_NEW, project=shell_thread.project, agent="shell")
    new = finish(starter.carry_over(fresh))
    assert (new.route, new.model) == (None, None)


def test_a_shell_thread_is_plain_from_its_first_line(window, shell_thread, call, monkeypatch):
    run(call, shell_thread, "echo '# not a **heading**'")
    scroller = window.bench.page.narrative.scroller
    set_rows, laid_out = scroller.set_rows, []

    def note(rows, **how):
        laid_out.extend(plain_text(row.body) for row in rows)
        set_rows(rows, **how)

    monkeypatch.setattr(scroller, "set_rows", note)
    window.open_thread(shell_thread)
    window.see("\n# not a **heading**")
    assert all("# not a **heading**" in text for text in laid_out if "heading" in text)
    assert laid_out


def test_the_header_sums_up_usage_and_opens_the_rest(window, shell_thread, screenshot):
    soon = datetime.now(UTC) + timedelta(hours=2)
    usage = Usage(
        input_tokens=41_200,
        output_tokens=1_900,
        context_used=36_000,
        context_size=200_000,
        cost=0.42,
        currency="USD",
        quota_used_percent=91,
        quota_resets_at=soon,
    )
    window.open_thread(shell_thread)
    header = window.bench.page.header
    assert header.usage.isHidden()
    header.show_thread(
        "ledger-api", shell_thread.title, shell_thread.model_copy(update={"usage": usage})
    )
    window.click("context 18% · $0.42 · quota 91%")
    for fact in ("36,000 of 200,000 tokens", "Resets ", "41,200", "1,900"):
        window.see(fact)
    screenshot(window.frame, "usage")

    renewed = usage.model_copy(update={"quota_resets_at": soon - timedelta(days=1)})
    assert summary(renewed) == "context 18% · $0.42"
    assert summary(Usage(cost=0.0012, currency="EUR")) == "0.0012 EUR"
    assert summary(Usage(input_tokens=5)) == "usage"
