"""Why `ssh` ended, in words that name the way out."""

import re
import shlex

from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.hosts import SshWay

NOT_FOUND = 127
_NOT_EXECUTABLE = 126
_BAD_USAGE = 2
_SSH_FAILED = 255
_REASON_CHARS = 300

_KEY_CHANGED = re.compile("REMOTE HOST IDENTIFICATION HAS CHANGED|REVOKED HOST KEY")
_FORGET_KEY = re.compile(r"remove with:\s+(ssh-keygen .+)")
_DENIED = re.compile(r"Permission denied \(.*\)|Too many authentication failures")
_BAD_CONFIG = re.compile(
    r".*(Can't open user config file|Bad owner or permissions|Bad configuration option"
    r"| line \d+: |contains invalid characters).*"
)
# What follows the real reason when a connection fails early, or behind a jump host.
_AFTERMATH = re.compile("kex_exchange_identification|.* UNKNOWN port 65535|stdio forwarding failed")


def no_ssh() -> TreadleError:
    message = "The program “ssh” was not found. Install OpenSSH's client, such as openssh-client."
    return TreadleError(Code.SSH_DENIED, message)


def never_answered(way: SshWay) -> TreadleError:
    message = (
        f"“{way.command or 'treadle'}” on {way.ssh} ended without answering as Treadle. "
        "A wrapper must pass on its arguments, its input and its output."
    )
    return TreadleError(Code.TREADLE_MISSING, message)


def explain(way: SshWay, exit_code: int | None, stderr: str) -> TreadleError:
    if exit_code == _SSH_FAILED:
        return _of_ssh(way, stderr)
    if exit_code in (NOT_FOUND, _NOT_EXECUTABLE):
        message = f"Treadle is not installed on {way.ssh}."
        if way.command:
            message = f"There is no program “{way.command}” on {way.ssh}."
        return TreadleError(Code.TREADLE_MISSING, message)
    if "ModuleNotFoundError" in stderr:
        message = f"Treadle's installation on {way.ssh} is broken. {_reason(stderr)}"
        return TreadleError(Code.TREADLE_MISSING, message)
    if exit_code == _BAD_USAGE:
        message = f"{way.ssh} has another version of Treadle, which cannot take this link."
        return TreadleError(Code.VERSION_MISMATCH, message)
    reason = _reason(stderr) if exit_code and exit_code > 0 else ""
    return TreadleError(Code.HOST_OFFLINE, f"The link to {way.ssh} ended. {reason}".strip())


def _of_ssh(way: SshWay, stderr: str) -> TreadleError:
    by_hand = shlex.join(way.ssh_words())
    if _KEY_CHANGED.search(stderr):
        forget = _FORGET_KEY.search(stderr)
        how = f"with `{forget[1].strip()}`" if forget else "from your known_hosts"
        return TreadleError(
            Code.HOST_KEY_CHANGED,
            f"The host key of {way.ssh} has changed, so somebody may be posing as it. "
            f"If you know why it changed, remove the old key {how}, then accept the new one.",
        )
    if "Host key verification failed" in stderr:
        return TreadleError(
            Code.HOST_KEY_UNKNOWN,
            f"ssh does not know the host key of {way.ssh} yet. "
            f"Run `{by_hand}` once, to check the key and accept it.",
        )
    if _DENIED.search(stderr):
        return TreadleError(
            Code.SSH_DENIED,
            f"{way.ssh} did not accept your SSH key. Load the right key with `ssh-add`, "
            f"so that `{by_hand}` works without asking for anything.",
        )
    if bad := _BAD_CONFIG.search(stderr):
        message = f"ssh refuses its settings for {way.ssh}. {_reason(bad[0])}"
        return TreadleError(Code.SSH_DENIED, message)
    return TreadleError(Code.HOST_OFFLINE, f"ssh cannot reach {way.ssh}. {_reason(stderr)}".strip())


def _reason(stderr: str) -> str:
    lines = [line.strip() for line in stderr.splitlines() if line.strip()]
    lines = [line for line in lines if not _AFTERMATH.match(line)] or lines
    if not lines:
        return ""
    line = "".join(filter(str.isprintable, lines[-1].removeprefix("ssh: ")))[:_REASON_CHARS]
    return f"{line[:1].upper()}{line[1:].rstrip('.')}."
