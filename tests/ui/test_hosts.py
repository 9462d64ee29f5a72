"""Setting hosts up in the window, over a real sshd."""

import shlex

from PySide6.QtCore import Qt

from tests.support import fake_agent
from tests.support.ssh import make_key
from treadle.ui.commands.table import offered
from treadle.ui.commands.target import Target
from treadle.ui.hosts.fixes import apply_host_fix
from treadle.ui.hosts.folder_list import FolderList
from treadle.ui.terminal.view import TerminalView
from treadle_engine.contracts import operations
from treadle_engine.contracts.preflight import Fix

CONTROL = Qt.KeyboardModifier.ControlModifier


def titled(window, title):
    window.until(lambda: window.front().windowTitle() == title, describe=window.text)
    return window.front()


def command_titles(window):
    on = Target(window.bench, window.bench.desk, "", window.bench.current_project)
    return {each.title for group in ("Project", "Treadle") for each in offered(group, on)}


def terminal_shows(window, text):
    view = window.until(lambda: window.front().findChild(TerminalView))
    window.until(lambda: text in view.text())
    return view


def test_a_host_is_added_mended_revoked_and_brought_back(
    window, link, machine, home, ledger_project, call, screenshot
):
    def state():
        return call(operations.HOST_SHOW, host="box").state

    assert not {"Sources…", "Add a project on another host…"} & command_titles(window)
    (home / ".ssh/known_hosts").unlink()
    window.command("Settings: hosts")
    window.see("Run threads on another machine")
    window.see("1 project")
    screenshot(window.front(), "hosts-empty")
    window.click("Add a host…")
    sheet = titled(window, "Add a host")
    screenshot(sheet, "host-add")
    window.field("Name").setText("box")
    window.field("Destination").setText("-p 22 box")
    window.click("Add")
    window.see("Give the destination alone")

    window.field("Destination").setText("box")
    window.qtbot.keyClick(window.field("Destination"), Qt.Key.Key_Return)
    window.see("Its host key is not known yet")
    screenshot(sheet, "host-key-unknown")
    window.click("Open a terminal…")
    view = terminal_shows(window, "fingerprint")
    screenshot(window.front(), "host-terminal")
    window.qtbot.keyClicks(view.console, "yes")
    window.qtbot.keyClick(view.console, Qt.Key.Key_Return)
    titled(window, "Settings")
    window.see("box · Treadle")
    window.until(lambda: state() == "online")
    assert "Run threads on another machine" not in window.text()

    window.click("Add a host…")
    window.field("Name").setText("box")
    window.field("Destination").setText("box")
    window.click("Add")
    window.see("“box” is taken")
    window.click("Cancel")

    machine.cut()
    window.see("Out of reach")
    window.click("Retry")
    window.see("Tried again, with no success.")
    screenshot(window.front(), "hosts-offline")
    host_key = (machine.folder / "host_key").read_bytes()
    machine.change_host_key()
    machine.restore()
    window.click("Retry")
    window.see("The host key of box has changed")
    assert not window.buttons("Open a terminal…") + window.buttons("Install this version")
    screenshot(window.front(), "hosts-key-changed")
    window.click("Close")

    (machine.folder / "host_key").write_bytes(host_key)
    (machine.folder / "host_key.pub").unlink()
    assert apply_host_fix(link, window.frame, Fix(kind="open_host", label="Open", subject="box"))
    window.see("The host key of box has changed")
    screenshot(window.front(), "host-alone")
    window.click("Retry")
    window.see("Online")

    call(operations.SOURCE_ADD, project=ledger_project.id, host="box", path=str(machine.workspace))
    window.see("1 project")
    window.click("More for box")
    window.click("Revoke…")
    window.see("Its threads stay readable")
    screenshot(window.front(), "host-revoke")
    window.click("Revoke")
    window.click("Bring back: box")
    assert state() == "revoked"
    assert window.field("Destination").text() == "box"
    window.click("Bring back")
    window.see("Online")
    assert state() == "online"


def test_a_missing_treadle_is_offered_and_a_failed_install_keeps_the_form(
    window, machine, call, screenshot
):
    machine.here(machine.home / ".profile").unlink()
    window.command("Add a host…")
    window.field("Name").setText("box")
    window.field("Destination").setText("box")
    window.click("Add")
    window.see("Treadle is not installed on box")
    window.click("SSH config and command")
    screenshot(window.front(), "host-missing")

    make_key(machine.key)
    window.click("Install this version")
    window.see("Installing Treadle in the remote user’s home")
    screenshot(window.front(), "host-installing")
    window.see("It did not let you in")
    screenshot(window.front(), "host-denied")
    assert window.buttons("Open a terminal…")
    assert [window.field(name).text() for name in ("Name", "Destination")] == ["box", "box"]
    assert [host.name for host in call(operations.HOST_LIST).items] == ["local"]


def test_folders_are_browsed_for_projects_and_sources_and_agents_are_set_up_there(
    window, machine, ledger_project, call, screenshot
):
    def listed():
        folders = window.front().findChild(FolderList)
        mark = Qt.ItemDataRole.AccessibleDescriptionRole
        items = map(folders.item, range(folders.count()))
        return {item.text(): item.data(mark) for item in items}

    def press(key):
        window.qtbot.keyClick(window.front().findChild(FolderList), key)

    def go(path):
        window.field("Folder").setText(str(path))
        window.qtbot.keyClick(window.field("Folder"), Qt.Key.Key_Return)

    def sources(project):
        return {
            each.host: each.path for each in call(operations.PROJECT_SHOW, project=project).sources
        }

    code = machine.home / "code"
    for name in (".cache", "billing", "ledger/src", "notes & <b>drafts"):
        machine.here(code / name).mkdir(parents=True)
    machine.run("git", "init", "-q", cwd=code / "billing")
    call(operations.HOST_ADD, name="box", ssh="box")
    window.until(lambda: "Sources…" in command_titles(window))

    window.command("Sources…")
    window.click("Add a folder: box")
    window.until(lambda: "code" in listed())
    press(Qt.Key.Key_Down)
    press(Qt.Key.Key_Return)
    shown = {"billing": "git repository", "ledger": "", "notes & <b>drafts": ""}
    window.until(lambda: listed() == shown)
    window.click("Hidden folders")
    window.until(lambda: ".cache" in listed())
    go("~/nowhere")
    window.until(window.front().problem.isVisible)
    assert window.field("Folder").text() == "~/nowhere"

    machine.cut()
    window.until(lambda: call(operations.HOST_SHOW, host="box").state == "offline")
    go("~/code/ledger")
    window.until(lambda: window.buttons("Show the host…"))
    screenshot(window.front(), "browser-offline")
    machine.restore()
    call(operations.HOST_CONNECT, host="box")
    window.until(lambda: list(listed()) == ["src"])
    press(Qt.Key.Key_Backspace)
    window.until(lambda: "billing" in listed())
    screenshot(window.front(), "browser")
    window.click("Choose")
    titled(window, "Sources of “ledger-api”")
    window.see(str(code / "ledger"))
    screenshot(window.front(), "sources")

    machine.here(code / "ledger").rename(machine.here(code / "moved"))
    window.click("Relocate: box")
    window.until(lambda: "moved" in listed())
    go("~/code/moved")
    window.click("Choose")
    window.until(lambda: sources(ledger_project.id)["box"] == str(code / "moved"))
    window.click("Remove: box")
    window.until(lambda: list(sources(ledger_project.id)) == ["local"])
    window.click("Close")

    window.command("Settings: agents")
    window.pick("Host", "box")
    window.click("Add an agent…")
    titled(window, "Add an agent on box")
    window.field("Name").setText("far-agent")
    window.field("Command").setText(shlex.join(fake_agent.COMMAND))
    window.click("Add")
    titled(window, "Settings")
    window.see("far-agent")
    screenshot(window.front(), "agents-on-host")
    window.pick("Host", "This machine")
    window.see("Built in")
    assert "far-agent" not in window.text()
    assert "far-agent" in [each.name for each in call(operations.AGENT_LIST, host="box").items]
    window.click("Close")

    window.command("Add a project on another host…")
    go("~/code/billing")
    window.click("Choose")
    thread = window.until(lambda: window.bench.open_thread)
    assert sources(thread.project) == {"box": str(code / "billing")}
