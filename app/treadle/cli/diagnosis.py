"""What `treadle doctor` looks at. Only the store, agents and keyring need the engine."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from typing import Literal, NamedTuple

from treadle.cli.engine import all_items, call
from treadle_engine.client.blocking import Json
from treadle_engine.client.data_folder import LOG_FILE, default_home
from treadle_engine.contracts import limits
from treadle_engine.contracts.errors import Code, TreadleError

Status = Literal["ok", "warning", "problem"]

_OLDEST_GIT = (2, 38)
_ANSWER_SECONDS = 5
_NOTIFICATIONS = "org.freedesktop.Notifications"
_TRAY = "org.kde.StatusNotifierWatcher"


class Finding(NamedTuple):
    area: str
    name: str
    status: Status
    message: str
    details: tuple[str, ...] = ()
    fix: str | None = None


def diagnose() -> Iterator[Finding]:
    yield from _through_the_engine()
    yield _git()
    yield from _desktop()


def _through_the_engine() -> Iterator[Finding]:
    try:
        engine = call("engine.status")
        running = f"Treadle {engine['version']} is running for {engine['home']}"
        yield Finding("Engine", "engine", "ok", running)
        yield _disk(engine["home"])
        yield from map(_invariant, call("store.check")["invariants"])
        yield from _agents(all_items("agent.list"))
        yield _keyring()
    except TreadleError as error:
        if error.code in (Code.DENIED, Code.UNAUTHENTICATED):
            raise
        cause, *advice = error.message.splitlines()
        fix = "\n".join(advice) or f"Mend that and try again. See {default_home() / LOG_FILE}."
        message = "The engine does not work, so the store, agents and keyring were not all checked"
        yield Finding("Engine", "engine", "problem", message, (cause,), fix)


def _disk(home: str) -> Finding:
    needed = limits.FREE_DISK_BYTES + limits.RESERVE_PER_RUN_BYTES
    if shutil.disk_usage(home).free >= needed:
        return Finding("Engine", "disk", "ok", "The disk has room")
    fix = f"Make room until {needed // 2**20} MiB are free on the disk that holds {home}."
    return Finding("Engine", "disk", "problem", "The disk is too full for new work", fix=fix)


def _invariant(invariant: Json) -> Finding:
    name, claim, examples = invariant["name"], invariant["claim"], invariant["examples"]
    if not invariant["faults"]:
        return Finding("Store", name, "ok", claim)
    more = invariant["faults"] - len(examples)
    details = (*examples, f"And {more:,} more.") if more else tuple(examples)
    return Finding("Store", name, "problem", f"Failed: {claim}", details, invariant["fix"])


def _agents(agents: list[Json]) -> Iterator[Finding]:
    yield from map(_agent, agents)
    if not any(agent["state"] == "ready" and not agent["runs_commands"] for agent in agents):
        fix = "Run `treadle agent install NAME`, or `treadle agent enable NAME` if you have it."
        yield Finding("Agents", "agents", "warning", "No coding agent is ready", fix=fix)


def _agent(agent: Json) -> Finding:
    """An agent that the user has not enabled is no fault."""
    name, title = agent["name"], agent["title"]
    fix = None
    match agent["state"]:
        case "missing" if agent["enabled"]:
            message = f"{title} is enabled, but its program {agent['command'][0]} is gone"
            again = f"Run `treadle agent install {name}`" if agent["package"] else "Put it back"
            fix = f"{again}, or run `treadle agent remove {name}`."
        case "signed_out":
            message = f"{title} is signed out"
            fix = f"Sign in to it, then run `treadle agent revalidate {name}`."
            if agent["can_sign_in"]:
                fix = f"Run `treadle agent sign-in {name}`."
            # It still works on a route.
            return Finding("Agents", name, "warning", message, fix=fix)
        case "missing":
            message = f"{title} is not installed"
        case "disabled":
            message = f"{title} is installed, and not enabled"
        case _:
            message = " ".join(filter(None, [title, agent["version"], "is ready"]))
    return Finding("Agents", name, "problem" if fix else "ok", message, fix=fix)


def _keyring() -> Finding:
    keyring = call("keyring.status")
    if keyring["available"]:
        return Finding("System", "keyring", "ok", keyring["message"].removesuffix("."))
    routes = [each["name"] for each in all_items("route.list") if each["key_source"] == "keyring"]
    return Finding(
        "System",
        "keyring",
        "problem" if routes else "warning",
        "The keyring cannot be used",
        tuple(f"The route {name} keeps its key there." for name in routes),
        keyring["message"],
    )


def _git() -> Finding:
    said = ""
    with suppress(OSError, subprocess.SubprocessError):
        said = subprocess.check_output(["git", "--version"], text=True, timeout=_ANSWER_SECONDS)
    found = re.search(r"(\d+)\.(\d+)\S*", said)
    if found and (int(found[1]), int(found[2])) >= _OLDEST_GIT:
        return Finding("System", "git", "ok", f"Git {found[0]} is installed")
    message = f"Git {found[0]} is too old for landing" if found else "Git cannot be run"
    fix = "Install git {}.{} or newer, and put it on your PATH.".format(*_OLDEST_GIT)
    return Finding("System", "git", "problem", message, fix=fix)


def _desktop() -> Iterator[Finding]:
    """The command line needs none of these, so a lack is only a warning."""
    if sys.platform != "linux":
        return
    if display := os.environ.get("WAYLAND_DISPLAY") or os.environ.get("DISPLAY"):
        yield Finding("System", "display", "ok", f"The display is set to {display}")
    else:
        fix = "Start Treadle in a desktop session, or set DISPLAY. Commands work without one."
        yield Finding("System", "display", "warning", "There is no display for the window", fix=fix)
    services = _session_services()
    if _NOTIFICATIONS in services:
        yield Finding("System", "notifications", "ok", "There is a notification service")
    else:
        fix = "Start one, such as dunst or mako, to hear of runs that need you."
        yield Finding(
            "System", "notifications", "warning", "There is no notification service", fix=fix
        )
    if _TRAY in services:
        yield Finding("System", "tray", "ok", "There is a tray")
    else:
        message = "There is no tray on the session bus"
        fix = "Turn on your desktop's tray: on GNOME, AppIndicator. An older X11 tray works too."
        yield Finding("System", "tray", "warning", message, fix=fix)


def _session_services() -> set[str]:
    """Those that run, and those that the bus would start."""
    bus = import_module("jeepney.bus_messages").message_bus
    connect = import_module("jeepney.io.blocking").open_dbus_connection
    with suppress(OSError, LookupError, ValueError, RuntimeError), connect() as connection:
        return {
            name
            for question in (bus.ListNames(), bus.ListActivatableNames())
            for name in connection.send_and_get_reply(question, timeout=_ANSWER_SECONDS).body[0]
        }
    return set()
