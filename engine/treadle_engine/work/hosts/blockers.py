"""Why a host is not online, as a blocker with its ways out."""

import shlex

from treadle_engine.contracts import operations
from treadle_engine.contracts.base import Problem
from treadle_engine.contracts.errors import Code
from treadle_engine.contracts.hosts import SshWay
from treadle_engine.contracts.preflight import Finding, Fix


def connecting(name: str) -> Problem:
    return Problem(code=Code.HOST_OFFLINE, message=f"Treadle is connecting to {name}.")


def revoked(name: str) -> Problem:
    message = f"The host {name} is revoked. Bring it back to go on with its threads."
    return Problem(code=Code.HOST_REVOKED, message=message)


def blocker(name: str, way: SshWay, problem: Problem) -> Finding:
    def call(label: str, operation: str) -> Fix:
        command = f"treadle {operation.replace('.', ' ')} {name}"
        request = {"host": name}
        return Fix(kind="call", label=label, command=command, operation=operation, request=request)

    def open_host(label: str, command: list[str]) -> Fix:
        return Fix(kind="open_host", label=label, command=shlex.join(command), subject=name)

    retry = call("Retry", operations.HOST_CONNECT.name)
    match problem.code:
        case Code.HOST_OFFLINE:
            fixes = [retry]
        case Code.HOST_REVOKED:
            fixes = [open_host("Bring back", _add_command(name, way))]
        case Code.TREADLE_MISSING | Code.VERSION_MISMATCH if way.command is None:
            fixes = [call("Install", operations.HOST_INSTALL.name), retry]
        case Code.HOST_CHANGED:
            show = open_host("Show the host", ["treadle", "host", "show", name])
            fixes = [show, _same_machine(name, way), retry]
        case Code.HOST_KEY_UNKNOWN | Code.HOST_KEY_CHANGED | Code.SSH_DENIED:
            fixes = [open_host("Show the host", way.ssh_words()), retry]
        case _:
            fixes = [open_host("Show the host", ["treadle", "host", "show", name]), retry]
    return Finding(code=problem.code, message=problem.message, fix=fixes[0], other_fixes=fixes[1:])


def _same_machine(name: str, way: SshWay) -> Fix:
    return Fix(
        kind="call",
        label="It is the same machine",
        command=shlex.join([*_add_command(name, way), "--same-machine"]),
        operation=operations.HOST_ADD.name,
        request=way.model_dump() | {"name": name, "same_machine": True},
    )


def _add_command(name: str, way: SshWay) -> list[str]:
    options = {"--ssh": way.ssh, "--ssh-config": way.ssh_config, "--command": way.command}
    given = [word for option, value in options.items() if value for word in (option, value)]
    return ["treadle", "host", "add", name, *given]
