"""Treadle works when it is installed as users install it, away from this checkout."""

import contextlib
import os
import re
import subprocess
import sys
import tomllib
import zipfile
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from tests.support.real_agents import prepare_home
from tests.support.waiting import wait_until

ROOT = Path(__file__).resolve().parents[2]
PACKAGES = ["app/treadle", "engine/treadle_engine", "resources/treadle_resources"]


def run(*command, **options):
    result = subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, text=True, **options
    )
    assert result.returncode == 0, f"{command} failed:\n{result.stdout}{result.stderr}"
    return result.stdout


def built_wheel(folder):
    run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder, cwd=ROOT)
    [wheel] = folder.glob("*.whl")
    return wheel


def git_url(folder):
    """A repository of the working files, so that uncommitted changes are tested too."""
    run("git", "init", folder)
    git = ["git", f"--git-dir={folder / '.git'}", f"--work-tree={ROOT}"]
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    run(*git, "add", "--all", cwd=ROOT)
    run(*git, *author, "commit", "--message", "Working files", cwd=ROOT)
    return f"git+{folder.as_uri()}"


def pip(venv, *arguments):
    run(sys.executable, "-m", "pip", "--python", venv / "bin/python", *arguments)


def lend_dependencies(venv):
    """Links to the declared ones as they are here, which saves unpacking and compiling them."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    [packages] = venv.glob("lib/*/site-packages")
    lent = {
        package.locate_file(file.parts[0])
        for package in with_their_needs(project["dependencies"])
        for file in package.files
        if file.parts[0] not in ("..", "__pycache__")
    }
    for path in lent:
        (packages / path.name).symlink_to(path)


def with_their_needs(requirements, extras=()):
    for wanted in map(Requirement, requirements):
        if not wanted.marker or any(wanted.marker.evaluate({"extra": x}) for x in ("", *extras)):
            package = metadata.distribution(wanted.name)
            yield package
            yield from with_their_needs(package.requires or (), wanted.extras)


def install(source, venv):
    """Install with only the declared dependencies, from the wheels that set-up keeps."""
    # The folder may still hold wheels of other versions.
    pins = re.findall(r"^\S+==[^\\\n]+", (ROOT / "requirements.txt").read_text(), re.MULTILINE)
    constraints = venv.with_name("constraints.txt")
    constraints.write_text("\n".join(pins))
    offline = ["--no-index", "--find-links", ROOT / ".cache/wheels", "--constraint", constraints]
    pip(venv, "install", "--no-compile", *offline, source)
    return venv / "bin/treadle"


@pytest.fixture
def display():
    # Without "-nolisten unix", a server in its own network namespace would take a display
    # number that is in use outside, and replace that display's socket in /tmp/.X11-unix.
    command = ["Xvfb", "-displayfd", "1", "-noreset", "-nolisten", "tcp", "-nolisten", "unix"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield f":{int(server.stdout.readline())}"
        finally:
            server.terminate()


@pytest.fixture
def user_env(home, display):
    """A desktop on which nothing of this checkout can be found, not even by PATH."""
    folders = [folder for folder in os.get_exec_path() if not Path(folder).is_relative_to(ROOT)]
    env = os.environ | prepare_home(home, os.pathsep.join(folders)) | {"DISPLAY": display}
    del env["QT_QPA_PLATFORM"]
    return env


@contextlib.contextmanager
def running(command, **options):
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def check_a_command_runs(treadle, **where):
    try:
        output = run(treadle, "do", "echo hi", "--agent", "shell", "--authority", "full", **where)
    finally:
        shutdown = subprocess.run([treadle, "shutdown"], **where)
    assert "hi" in [line.strip() for line in output.splitlines()]
    assert shutdown.returncode == 0


def check_the_window_opens(treadle, **where):
    search = ["xdotool", "search", "--onlyvisible", "--name", "Treadle"]
    with running([treadle], **where) as app:

        def window_is_visible():
            assert app.poll() is None, "treadle ended without showing a window"
            return subprocess.run(search, capture_output=True, **where).stdout

        wait_until(window_is_visible)


def test_installed_treadle_runs_a_command_and_opens_its_window(tmp_path, user_env):
    venv, project = tmp_path / "venv", tmp_path / "project"
    run(sys.executable, "-m", "venv", "--without-pip", venv)
    lend_dependencies(venv)
    run("git", "init", project)

    for make_source in (git_url, built_wheel):
        treadle = install(make_source(tmp_path / make_source.__name__), venv)
        check_a_command_runs(treadle, cwd=project, env=user_env)
        check_the_window_opens(treadle, cwd=project, env=user_env)
        pip(venv, "uninstall", "--yes", "treadle")
        assert not treadle.exists()


def test_the_wheel_holds_every_source_and_resource_file_and_no_other(tmp_path):
    expected = {
        file.relative_to((ROOT / package).parent).as_posix()
        for package in PACKAGES
        for file in (ROOT / package).rglob("*")
        if file.is_file() and "__pycache__" not in file.parts
    }
    with zipfile.ZipFile(built_wheel(tmp_path)) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info/" not in name} == expected
