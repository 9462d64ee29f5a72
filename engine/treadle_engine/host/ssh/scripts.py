"""The one-line `sh` scripts that find Treadle, or a Python to install it with, on a host."""

import shlex
from importlib import metadata

from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.hosts import SshWay
from treadle_engine.host.ssh.failures import NOT_FOUND

INSTALLS = ".local/lib/treadle"
"""In the remote user's home, with a folder for each version."""

# sshd reads no profile for a command. A shell that refuses -l, as csh does, has read its own file.
_ASK_LOGIN_SHELL = (
    'login=$("${SHELL:-/bin/sh}" -l -c /usr/bin/env </dev/null 2>/dev/null)',
    """ask() { printf '%s\\n' "$login" | sed -n "s/^$1=//p" | tail -n 1; }""",
    "take() { for name; do value=$(ask $name)",
    '[ -z "$value" ] || export "$name=$value"; done; }',
    "take PATH TREADLE_HOME XDG_DATA_HOME",
    'PATH="$PATH:$HOME/.local/bin"',
)
_PYTHONS = "python3 python3.14 python3.13 python3.12 python3.11"
_IS_NEW_ENOUGH = "import sys; sys.exit(sys.version_info < (3, 11))"


def run_treadle(way: SshWay, words: list[str]) -> str:
    if way.command is None:
        installed = _in_home(f"{INSTALLS}/{metadata.version('treadle')}/bin/treadle")
        choose = f'program={installed}; [ -x "$program" ] || program=treadle'
    elif way.command.startswith("~/"):
        choose = f"program={_in_home(way.command.removeprefix('~/'))}"
    else:
        choose = f"program={shlex.quote(way.command)}"
    return _one_line(
        choose,
        f'command -v -- "$program" >/dev/null || exit {NOT_FOUND}',
        f'exec "$program" {shlex.join(words)}',
    )


def run_python() -> str:
    """It runs the rest of the input, with the variables by which pip finds its index."""
    return _one_line(
        "take PIP_CONFIG_FILE PIP_INDEX_URL PIP_EXTRA_INDEX_URL PIP_FIND_LINKS PIP_NO_INDEX",
        "take PIP_CERT SSL_CERT_FILE XDG_CONFIG_HOME",
        "take http_proxy https_proxy no_proxy HTTP_PROXY HTTPS_PROXY NO_PROXY",
        f"for python in {_PYTHONS}",
        f"do $python -c '{_IS_NEW_ENOUGH}' </dev/null 2>/dev/null && exec $python -I -",
        "done",
        f"exit {NOT_FOUND}",
    )


def _in_home(path: str) -> str:
    return f'"$HOME"/{shlex.quote(path)}'


def _one_line(*steps: str) -> str:
    script = "; ".join([*_ASK_LOGIN_SHELL, *steps])
    if "\n" in script:
        raise TreadleError(Code.INVALID, "The remote command must not hold a line break.")
    return script
