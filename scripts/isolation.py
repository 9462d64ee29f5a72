"""usage: scripts/isolated [--in-memory] [env NAME=VALUE...] COMMAND [ARGUMENT...]

Run a command where it finds none of your accounts, settings or coding agents: with an emptied
environment, a scratch HOME that is removed afterwards, and no network but loopback.
This guards against accidents. It is no sandbox: the file system stays as it is.

With --in-memory, TMPDIR is a file system in memory, where nothing waits for the disk.
"""

import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

VENV_PROGRAMS = Path(__file__).resolve().parent.parent / ".venv/bin"
SYSTEM_FOLDERS = [Path(folder) for folder in ("/usr/bin", "/bin", "/usr/sbin", "/sbin")]
# Coding agents, and the programs that would fetch or run one, by the first word of their names.
HIDDEN = {"claude", "codex", "gemini", "opencode", "qwen", "vibe", "node", "nodejs", "npm", "npx"}
# Treadle would use it to keep the developer's machine awake.
HIDDEN_PROGRAMS = {"systemd-inhibit"}
NAMESPACES = [["unshare", "--net"], ["unshare", "--user", "--map-root-user", "--net"]]
WITH_LOOPBACK = ["sh", "-c", 'ip link set lo up && exec "$@"', "isolated"]
MOUNT_TMPDIR = 'mount --no-mtab --types tmpfs -o mode=700 none "$TMPDIR" && exec "$@"'
IN_MEMORY = ["unshare", "--mount", "sh", "-c", MOUNT_TMPDIR, "isolated"]
# ssh finds ~/.ssh by the account's passwd entry, so it is shown one that names the scratch HOME.
SSH_IN_SCRATCH_HOME = """\
#!/bin/sh
[ "$(getent passwd "$(id -u)" | cut -d: -f6)" != "$HOME" ] || exec {ssh} "$@"
exec unshare --mount sh -ec '
    entry=$(mktemp)
    echo "tester:x:$(id -u):$(id -g)::$HOME:/bin/sh" >"$entry"
    mount --no-mtab --bind "$entry" /etc/passwd
    rm "$entry"
    exec "$@"' ssh {ssh} "$@"
"""


def link_system_tools(folder: Path) -> None:
    """A global install can put an agent in /usr/bin, so PATH gets links to everything else."""
    tools: dict[str, Path] = {}
    for system_folder in filter(Path.is_dir, SYSTEM_FOLDERS):
        for tool in system_folder.iterdir():
            tools.setdefault(tool.name, tool)
    if ssh := tools.pop("ssh", None):
        (folder / "ssh").write_text(SSH_IN_SCRATCH_HOME.format(ssh=ssh))
        (folder / "ssh").chmod(0o755)
    for name, tool in tools.items():
        from_npm = tool.is_symlink() and "node_modules" in tool.readlink().parts
        if name.partition("-")[0] not in HIDDEN and name not in HIDDEN_PROGRAMS and not from_npm:
            (folder / name).symlink_to(tool)


def scratch_environment(scratch: Path) -> dict[str, str]:
    home, tools, runtime, temporary = (scratch / name for name in ("home", "bin", "run", "tmp"))
    for folder in (home, tools, runtime, temporary):
        folder.mkdir(mode=0o700)
    link_system_tools(tools)
    path = f"{VENV_PROGRAMS}:{tools}"
    # A login shell takes the machine's PATH from /etc/profile, then reads this.
    (home / ".profile").write_text(f"export PATH={shlex.quote(path)}\n")
    return {
        "GIT_CONFIG_NOSYSTEM": "1",
        "HOME": str(home),
        "LANG": "C.UTF-8",
        "PATH": path,
        "SHELL": "/bin/sh",
        "TERM": os.environ.get("TERM", "dumb"),
        "TMPDIR": str(temporary),
        "TREADLE_TESTS_ISOLATED": "1",
        "XDG_CACHE_HOME": str(home / ".cache"),
        "XDG_CONFIG_HOME": str(home / ".config"),
        "XDG_DATA_HOME": str(home / ".local/share"),
        "XDG_RUNTIME_DIR": str(runtime),
        "XDG_STATE_HOME": str(home / ".local/state"),
    }


def network_namespace(env: dict[str, str]) -> list[str]:
    """The words to put before a command so that it has only loopback."""
    reason = "unshare is not installed"
    if shutil.which("unshare", path=env["PATH"]):
        for namespace in NAMESPACES:
            prefix = [*namespace, *WITH_LOOPBACK]
            trial = subprocess.run([*prefix, "true"], env=env, capture_output=True, text=True)
            if trial.returncode == 0:
                return prefix
            reason = trial.stderr.strip()
    problem = f"isolated: this system allows no network namespace ({reason})"
    if os.environ.get("CI") == "true":
        sys.exit(f"{problem}, and CI must have one.")
    print(f"{problem}, so the command CAN reach the network.", file=sys.stderr)
    return ["env"]


def run(command: list[str], env: dict[str, str]) -> int:
    # Outlive the command, to clean up after it. The terminal sends it Ctrl-C directly.
    # A shell's background job ignores that signal, which the command must not inherit.
    signal.signal(signal.SIGINT, lambda _number, _frame: None)
    child = subprocess.Popen(command, env=env)
    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, lambda number, _frame: child.send_signal(number))
    status = child.wait()
    return status if status >= 0 else 128 - status


def main(command: list[str]) -> int:
    if not command or command[0] in ("-h", "--help"):
        sys.exit(__doc__)
    if command[0] == "--in-memory":
        command = [*IN_MEMORY, *command[1:]]
    with tempfile.TemporaryDirectory(prefix="treadle-", ignore_cleanup_errors=True) as scratch:
        env = scratch_environment(Path(scratch))
        return run([*network_namespace(env), *command], env)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
