"""Real git repositories for tests."""

import subprocess
from pathlib import Path


def git(folder, *arguments):
    """What it printed, without the last line break. A failure fails the test."""
    done = subprocess.run(["git", *arguments], cwd=folder, capture_output=True, check=False)
    assert done.returncode == 0, done.stderr.decode(errors="replace")
    return done.stdout.decode(errors="surrogateescape").removesuffix("\n")


def make_repository(folder, files=None, *, init=()):
    """On `main`, with one commit of `files`, a mapping of names to texts. `init` are options."""
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init", "-q", "-b", "main", *init)
    git(folder, "config", "user.name", "Tester")
    git(folder, "config", "user.email", "tester@example.invalid")
    commit(folder, {"README.md": "A project\n"} if files is None else files, "Begin")
    return folder


def write(folder, files):
    for name, content in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())


def commit(folder, files, message="Change"):
    write(folder, files)
    git(folder, "add", "-A")
    git(folder, "commit", "-q", "--allow-empty", "-m", message)
    return git(folder, "rev-parse", "HEAD")


def user_state(folder):
    """All that reading a repository must leave as it was."""
    index = Path(folder, git(folder, "rev-parse", "--git-path", "index"))
    return {
        "index": index.read_bytes() if index.exists() else None,
        "status": git(folder, "--no-optional-locks", "status", "--porcelain=v2", "--branch", "-z"),
        "stash": git(folder, "stash", "list"),
        "refs": git(folder, "for-each-ref"),
    }
