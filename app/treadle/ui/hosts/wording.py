"""Hosts and places on them, in words."""

from treadle.ui.kit.controls import Tone
from treadle.ui.wording import short_path
from treadle_engine.contracts.base import LOCAL_HOST
from treadle_engine.contracts.errors import Code
from treadle_engine.contracts.hosts import HostInfo
from treadle_engine.contracts.nodes import NodeInfo, NodeState

STATES: dict[NodeState, tuple[str, Tone]] = {
    "online": ("Online", "success"),
    "asleep": ("Asleep", "muted"),
    "connecting": ("Connecting…", "muted"),
    "offline": ("Offline", "warning"),
    "blocked": ("Blocked", "danger"),
    "revoked": ("Revoked", "muted"),
}
_NOT_AS_RECORDED = (Code.VERSION_MISMATCH, Code.TREADLE_MISSING, Code.HOST_CHANGED)


def version_on(machine: HostInfo | NodeInfo) -> str:
    """Empty once the version that was last seen there is known to be gone."""
    is_gone = machine.problem and machine.problem.code in _NOT_AS_RECORDED
    return f"Treadle {machine.version}" if machine.version and not is_gone else ""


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
