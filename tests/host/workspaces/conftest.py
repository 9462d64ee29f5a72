import os
import shutil
import subprocess

import pytest

from treadle_engine.host.login_environment import LoginEnvironment
from treadle_engine.host.workspaces import Workspaces, amending

GIT = shutil.which("git")


class Folder:
    """A user's folder, and their own use of git in it."""

    def __init__(self, path):
        path.mkdir(parents=True, exist_ok=True)
        self.path = path

    def __str__(self):
        return str(self.path)

    def __truediv__(self, name):
        return self.path / name

    def below(self, name):
        return Folder(self.path / name)

    def write(self, files):
        for name, content in files.items():
            path = self.path / os.fsdecode(name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return self

    def git(self, *arguments):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
        env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        done = subprocess.run(
            [GIT, *identity, *arguments], cwd=self.path, env=env, capture_output=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.decode(errors="replace").strip()

    def init(self):
        self.git("init", "--initial-branch=main")
        return self

    def commit(self, files):
        self.write(files)
        self.git("add", "--all", "--force")
        self.git("commit", "--message=Work")
        return self


class Run:
    """`async with run(folder) as seen:` takes a snapshot on each side of the block."""

    def __init__(self, workspaces, folder):
        self.workspaces = workspaces
        self.workspace = str(folder)

    async def __aenter__(self):
        self.before = await self.workspaces.snapshot(self.workspace)
        assert self.before.tree, self.before.skipped
        return self

    async def __aexit__(self, *failure):
        self.after = await self.workspaces.snapshot(self.workspace)
        assert self.after.tree, self.after.skipped
        self.trees = (self.before.tree, self.after.tree)
        self.files = await self.workspaces.changes(self.workspace, *self.trees)
        self.changes = {file.change.path: file.change for file in self.files}
        self.statuses = {path: change.status for path, change in self.changes.items()}
        self.skipped = {skipped.path: skipped.reason for skipped in self.after.skipped}

    async def patch(self, path):
        return await self.workspaces.patch(self.workspace, *self.trees, self.changes[path])


@pytest.fixture
def plain(tmp_path):
    return Folder(tmp_path / "Ré po 项目")


@pytest.fixture
def repo(plain):
    return plain.init().commit({"a.txt": "one\n", "src/b.txt": "two\n"})


@pytest.fixture
def scratch(tmp_path):
    return Folder(tmp_path / "scratch")


@pytest.fixture
async def start(tmp_path):
    """Start `Workspaces` with the variables of this moment."""
    started = []

    def start(folder=tmp_path / "data", **options):
        environment = LoginEnvironment(tmp_path / f"login-{len(started)}")
        started.append((Workspaces(folder, environment, **options), environment))
        return started[-1][0]

    yield start
    for workspaces, environment in started:
        await workspaces.close()
        await environment.close()


@pytest.fixture
def workspaces(start):
    return start()


@pytest.fixture
def run(workspaces):
    return lambda folder, workspaces=workspaces: Run(workspaces, folder)


@pytest.fixture
def store(tmp_path):
    return Folder(tmp_path / "data/snapshots.git")


@pytest.fixture
def before_git(scratch, home):
    """Have shell commands run first whenever Treadle calls git with a given word."""

    def install(word, commands):
        script = f'#!/bin/sh\ncase " $* " in *" {word} "*) {commands} ;; esac\nexec {GIT} "$@"\n'
        scratch.write({"bin/git": script})
        (scratch / "bin/git").chmod(0o755)

    install("never", ":")
    path = f"{scratch}/bin:{os.environ['PATH']}"
    (home / ".profile").write_text(f"export PATH='{path}'\n")
    install.path = path
    return install


@pytest.fixture
def all_by_git(monkeypatch):
    """Even a few changed files are read by git."""
    monkeypatch.setattr(amending, "_MOST_FILES", 0)


@pytest.fixture
def hooked(before_git, start, monkeypatch):
    """`Workspaces` whose git is that of `before_git`."""
    monkeypatch.setenv("PATH", before_git.path)
    return start()
