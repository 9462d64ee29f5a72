"""The operations of hosts and of a project's sources."""

from treadle_engine.contracts import hosts
from treadle_engine.contracts.access import Needs
from treadle_engine.contracts.base import Done, Page, PageRequest
from treadle_engine.contracts.operations.registry import declare
from treadle_engine.contracts.projects import Project
from treadle_engine.contracts.terminals import Terminal

HOST_LIST = declare(
    "host.list",
    PageRequest,
    Page[hosts.HostInfo],
    Needs.USER,
    "List the hosts, with this machine first.",
)
HOST_SHOW = declare(
    "host.show", hosts.ShowHost, hosts.HostInfo, Needs.USER, "Show a host and its state."
)
HOST_ADD = declare(
    "host.add",
    hosts.AddHost,
    hosts.HostInfo,
    Needs.USER,
    "Enrol a machine over SSH, and record its identity.",
)
HOST_CONNECT = declare(
    "host.connect", hosts.ChangeHost, hosts.HostInfo, Needs.USER, "Try to reach a host now."
)
HOST_INSTALL = declare(
    "host.install",
    hosts.ChangeHost,
    hosts.HostInfo,
    Needs.USER,
    "Install this version on an enrolled host.",
)
HOST_REMOVE = declare(
    "host.remove",
    hosts.ChangeHost,
    Done,
    Needs.USER,
    "Revoke a host. Its threads stay, and are blocked.",
)
HOST_TERMINAL = declare(
    "host.terminal",
    hosts.OpenSshTerminal,
    Terminal,
    Needs.USER,
    "Run ssh in a terminal, where it can ask about a host key or for a passphrase.",
)
HOST_BROWSE = declare(
    "host.browse",
    hosts.BrowseHost,
    hosts.Folders,
    Needs.USER,
    "List the folders in a folder of a host.",
)
SOURCE_ADD = declare(
    "source.add", hosts.AddSource, Project, Needs.USER, "Give a project its folder on another host."
)
SOURCE_REMOVE = declare(
    "source.remove",
    hosts.RemoveSource,
    Project,
    Needs.USER,
    "Forget a source that no thread uses. Its folder stays.",
)
