"""Hosts and places on them, in words."""

from treadle.ui.kit.controls import Tone
from treadle.ui.wording import short_path
from treadle_engine.contracts.base import LOCAL_HOST
from treadle_engine.contracts.nodes import NodeState

STATES: dict[NodeState, tuple[str, Tone]] = {
    "online": ("Online", "success"),
    "asleep": ("Asleep", "muted"),
    "connecting": ("Connecting…", "muted"),
    "offline": ("Offline", "warning"),
    "blocked": ("Blocked", "danger"),
    "revoked": ("Revoked", "muted"),
}


def host_title(name: str) -> str:
    return "This machine" if name == LOCAL_HOST else name


def on_host(name: str) -> str:
    """The end of a title, which is empty for this machine."""
    return "" if name == LOCAL_HOST else f" on {name}"


def path_on(host: str, path: str) -> str:
    """Only here is it known what `~` stands for."""
    return short_path(path) if host == LOCAL_HOST else path


def place_on(host: str, path: str) -> str:
    return short_path(path) if host == LOCAL_HOST else f"{host}:{path}"
