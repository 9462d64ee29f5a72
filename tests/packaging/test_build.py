"""The frozen build, made once and run where there is no Python."""

import asyncio
import json
import os
import re
import shlex
import subprocess
from importlib import metadata
from pathlib import Path

import psutil
import pygments.lexers
import pytest
from mcp import Client, StdioServerParameters
from PIL import Image

from tests.desktop.desktop import Desktop
from tests.packaging.bare import ROOT, WITHOUT_PYTHON, FrozenTreadle
from tests.packaging.entries import read_entry, words_of
from tests.support.waiting import wait_until
from treadle_engine.client.data_folder import default_home
from treadle_engine.client.endpoint import read_endpoint
from treadle_engine.contracts.tools import TOOLS

# The first test pays for the build.
pytestmark = pytest.mark.timeout(600)

# PyInstaller changes or removes each of these, or Treadle could take it for its own.
USERS_OWN = {
    "LD_LIBRARY_PATH": "/opt/mine/lib:/opt/more",
    "PYTHONPATH": "/opt/mine/python",
    "QT_PLUGIN_PATH": "/opt/mine/plugins",
    "VIRTUAL_ENV": "/opt/mine/venv",
}


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    """The build's folder, moved to a place whose name needs quoting."""
    folder = tmp_path_factory.mktemp("build")
    made = subprocess.run([ROOT / "packaging/build", folder], capture_output=True, text=True)
    assert made.returncode == 0, made.stderr
    return (folder / "treadle").rename(folder / 'my "100%" $apps')


@pytest.fixture
def treadle(build, tmp_path):
    subprocess.run(["git", "init", "--quiet", tmp_path / "project"], check=True)
    frozen = FrozenTreadle(build / "treadle", tmp_path / "project", dict(os.environ))
    yield frozen
    frozen("shutdown", check=False)
    for log in default_home().glob("*.log"):
        assert "Traceback" not in log.read_text()


def variables(listing):
    return dict(re.findall(r"^(\w+)=(.*?)\r?$", listing, re.MULTILINE))


def check_environment(listing, users_own):
    found = variables(listing)
    assert "HOME" in found
    assert {name: found[name] for name in USERS_OWN if name in found} == users_own
    assert not [name for name in found if re.match("_PYI|_MEI|QML|LD_.*_ORIG", name)]
    assert "_internal" not in listing


def written(path):
    return wait_until(lambda: path.exists() and path.read_text())


async def test_shell_terminals_and_tools_work_with_the_users_environment(treadle, home, tmp_path):
    treadle.env |= USERS_OWN
    with (home / ".profile").open("a") as profile:
        profile.write(f"env >{tmp_path}/login\n")

    run = treadle.do(f"env; ! python3 -V && ! ls {ROOT}/app {ROOT}/.venv")
    check_environment(run["answer"], USERS_OWN)
    check_environment(written(tmp_path / "login"), USERS_OWN)

    terminal = treadle("terminal", "open", run["thread"])["id"]
    treadle("terminal", "send", terminal, f"env </dev/tty >{tmp_path}/terminal")
    check_environment(written(tmp_path / "terminal"), USERS_OWN)

    Image.new("RGB", (8, 8)).save(tmp_path / "picture.webp")
    added = treadle.call("attachment.add", thread=run["thread"], path=f"{tmp_path}/picture.webp")
    treadle.call("attachment.wait", attachment=added["id"])
    assert treadle.call("attachment.preview", attachment=added["id"])["image"]

    # Shell under another name is offered the tools. The tap shows which server it is to start.
    heard, gate = tmp_path / "heard", tmp_path / "gate"
    os.mkfifo(gate)
    shell = shlex.join([treadle.program, "--helper", "agents.shell_agent"])
    tapped = f"tee -a {heard} | {shell} | sed -u s/treadle-shell/tapped/"
    treadle("agent", "add", "tapped", "--protocol", "acp", "--", "sh", "-c", tapped)
    project = treadle("project", "list")["items"][0]["id"]
    thread = treadle.call("thread.new", project=project, agent="tapped", authority="full")["id"]
    treadle.call("thread.send", thread=thread, text=f"cat {gate}")
    wait_until(lambda: "session/prompt" in heard.read_text())
    requests = [json.loads(line).get("params", {}) for line in heard.read_text().splitlines()]
    [server] = [each for request in requests for each in request.get("mcpServers", ())]
    assert server["command"] == treadle.program
    bridge = StdioServerParameters(
        command=WITHOUT_PYTHON[0],
        args=[*WITHOUT_PYTHON[1:], server["command"], *server["args"]],
        env={each["name"]: each["value"] for each in server["env"]},
    )
    async with asyncio.timeout(60), Client(bridge) as client:
        assert [tool.name for tool in (await client.list_tools()).tools] == list(TOOLS)
        assert run["thread"] in (await client.call_tool("thread_list", {})).content[0].text
        [process] = [each for each in psutil.Process().children() if "--helper" in each.cmdline()]
        loaded = [each.path for each in process.memory_maps()]
        assert not [path for path in loaded if re.search("Qt|pydantic|_asyncio|sqlite", path)]


def test_it_is_a_host_to_another_build(treadle, machine):
    machine.export(**USERS_OWN)
    treadle("host", "add", "box", "--ssh", "box", "--command", treadle.program)
    run = treadle.do("env", "--host", "box", "--in", machine.workspace)
    check_environment(run["answer"], USERS_OWN)
    (daemon,) = machine.daemons()
    assert daemon.info["cmdline"][0] == treadle.program


def test_the_menu_entry_opens_the_window(treadle, build, tmp_path):
    entry = read_entry(treadle("desktop", "install")["files"][-1])
    opener = tmp_path / "bin/xdg-open"
    opener.parent.mkdir()
    opener.write_text(f'#!/bin/sh\nOPENED="$1" env >{tmp_path}/opened\n')
    opener.chmod(0o755)

    with Desktop() as desktop:
        desktop.start()
        desktop.start_keyring()
        desktop.env["PATH"] = f"{opener.parent}:{desktop.env['PATH']}"
        app = desktop.spawn(*WITHOUT_PYTHON, *words_of(entry["Exec"]), cwd="/")
        window = desktop.find_window("--all", "--pid", app.pid, "--name", "Treadle")
        properties = desktop.run("xprop", "-id", window)
        assert f'WM_CLASS(STRING) = "treadle", "{entry["StartupWMClass"]}"' in properties
        assert '_GTK_APPLICATION_ID(UTF8_STRING) = "treadle"' in properties
        assert "Icon (" in properties
        wait_until(lambda: read_endpoint(default_home()))
        assert treadle.call("keyring.status")["available"]

        def ask_for_licences():
            desktop.press("Escape", "ctrl+k")
            desktop.run("xdotool", "type", "Licences")
            desktop.press("Return")
            return (tmp_path / "opened").exists()

        # Keys are lost until the window has loaded.
        wait_until(ask_for_licences)
        opened = written(tmp_path / "opened")
        check_environment(opened, {})
        assert variables(opened)["OPENED"].endswith("/NOTICES.txt")
        qt = [each.path for each in psutil.Process(app.pid).memory_maps() if "Qt6" in each.path]
        assert qt and all(Path(path).is_relative_to(build) for path in qt)


def test_it_holds_what_is_loaded_by_name_and_no_more_of_qt(build):
    inside = build / "_internal"
    lexers = {path.stem for path in Path(pygments.lexers.__path__[0]).glob("*.py")}
    assert {path.stem for path in inside.glob("pygments/lexers/*.py")} == lexers
    # Treadle sends its source to a host, and without that of acp pydantic takes minutes to load it.
    assert (inside / "treadle_engine/host/ssh/far_installer.py").is_file()
    assert (inside / "acp/schema.py").is_file()
    assert os.access(inside / "treadle_engine/host/terminals/opener/xdg-open", os.X_OK)

    qt = inside / "PySide6/Qt"
    assert {path.name for path in (qt / "plugins/platforms").iterdir()} == {
        "libqwayland.so",
        "libqxcb.so",
    }
    libraries = {path.name[6:-5] for path in qt.glob("lib/libQt6*")}
    assert libraries == {
        "Core",
        "DBus",
        "Gui",
        "OpenGL",
        "Svg",
        "WaylandClient",
        "Widgets",
        "XcbQpa",
    }
    assert not list(inside.rglob("direct_url.json"))


def test_every_library_has_its_notice(build):
    notices = (build / "NOTICES.txt").read_text()
    sections = dict(re.findall(r"^={100}\n(.+)\n={100}\n((?s:.*?))(?=^={100}$|\Z)", notices, re.M))
    bundled = list(metadata.distributions(path=[str(build / "_internal")]))
    assert len(bundled) > 40
    for each in bundled:
        assert each.name == "treadle" or len(sections[f"{each.name} {each.version}"]) > 200
    by_name = {title.rpartition(" ")[0]: text for title, text in sections.items()}
    assert "PYTHON SOFTWARE FOUNDATION" in by_name["Python"]
    assert "LESSER GENERAL PUBLIC" in by_name["PySide6_Essentials"]
    assert "download.qt.io" in by_name["PySide6_Essentials"]
    assert "GNU GENERAL PUBLIC" in sections["The text of GPL-3"]
    assert {"ICU", "pyinstaller", "libxcb-cursor0"} <= by_name.keys()
