"""A file dragged from another program."""

import re
import subprocess
import sys
from pathlib import Path

from tests.desktop.app import App
from tests.support.model_server import script
from tests.support.real_agents import Codex
from tests.support.waiting import wait_until

DRAG_SOURCE = Path(__file__).with_name("drag_source.py")


def drop(app, file):
    desktop = app.desktop
    x, y = app.look().middle
    source = desktop.spawn(sys.executable, "-P", DRAG_SOURCE, file, stdout=subprocess.PIPE)
    window = desktop.find_window("--name", "^Files$")
    desktop.run("xdotool", "windowactivate", "--sync", window)
    over = ["mousemove", "--window", window]
    desktop.run("xdotool", *over, 30, 30, "mousedown", 1, *over, 60, 60)
    assert source.stdout.readline() == "dragging\n"

    def is_offered_to_the_thread():
        desktop.run("xdotool", "mousemove", x, y, "mousemove_relative", 5, 5)
        return "Drop to attach" in app.look().text

    wait_until(is_offered_to_the_thread)
    desktop.run("xdotool", "mouseup", 1)


def test_a_dropped_file_reaches_a_real_agent(desktop, home, model_server, ledger, tmp_path):
    codex = Codex(home, model_server.url)
    desktop.env = codex.env | desktop.env | {"PATH": codex.env["PATH"]}
    report = tmp_path / "résumé of march.txt"
    report.write_text("The total is off by 4127 cents.\n")
    app = App(desktop)
    app.call("agent.enable", agent="codex")
    thread = app.new_thread(ledger, "Read the report", agent="codex")
    desktop.run(sys.executable, "-m", "treadle", ledger)
    app.until(lambda screen: "Read the report" in screen.title)

    drop(app, report)
    app.until(lambda screen: any(report.name in name for name in screen.names))
    app.click("Send")
    [run] = wait_until(lambda: app.call("run.list", thread=thread)["items"])
    assert app.wait_for_run(run["id"])["status"] == "succeeded"

    # The agent reads the path that it was told, and no longer could read the original.
    report.unlink()
    told = model_server.requests[-1]["text"]
    path = re.findall(r"/[^\n\"`]*" + re.escape(report.name), told)[-1]
    read = script(*codex.run_command(f"cat '{path}'"), {"text": "Read."})
    assert app.finish_run(thread, read)["status"] == "succeeded"
    assert "off by 4127 cents" in str(model_server.requests[-1]["body"])
