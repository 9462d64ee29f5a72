"""Hosts: the machines that run agents, and a project's sources on them."""

from datetime import datetime
from typing import Annotated

from pydantic import Field, StringConstraints

from treadle_engine.contracts.base import (
    LOCAL_HOST,
    AbsolutePath,
    Handle,
    Model,
    Mutation,
    Name,
    Ref,
    Request,
    SystemText,
)
from treadle_engine.contracts.preflight import Finding, HostState
from treadle_engine.contracts.terminals import TerminalSize

Destination = Annotated[
    str,
    # With a leading dash, ssh would take it for an option.
    StringConstraints(strip_whitespace=True, pattern=r"^[^-\s\x00][^\s\x00]*$", max_length=255),
    Field(description="As `ssh` takes it: a name from its config, `user@host` or `ssh://...`."),
]


class SshWay(Model):
    """How the user's own `ssh` reaches Treadle on another machine."""

    ssh: Destination
    ssh_config: AbsolutePath | None = None
    """In place of `~/.ssh/config`."""
    command: SystemText | None = Field(default=None, min_length=1, max_length=4096)
    """The path of `treadle` there. By default the one that Treadle installed, else on PATH."""

    def as_way(self) -> "SshWay":
        """Without the other fields of a request."""
        return SshWay(ssh=self.ssh, ssh_config=self.ssh_config, command=self.command)

    def ssh_words(self, *options: str) -> list[str]:
        config = ["-F", self.ssh_config] if self.ssh_config else []
        return ["ssh", *config, *options, self.ssh]


class HostInfo(Model):
    name: str
    way: SshWay | None
    """None for this machine."""
    identity: str | None
    """Recorded when it was enrolled. Another machine at that destination is refused."""
    version: str | None
    state: HostState
    since: datetime | None
    problem: Finding | None
    """Why it is not online, with the way out."""
    installing: bool = False
    started_runs: int
    sources: int


class AddHost(Mutation, SshWay):
    """The name of a host that is there already changes its way, or ends its revocation."""

    name: Handle
    install: bool = False
    """Install this version in the remote user's home, if it is missing or differs."""
    same_machine: bool = False
    """The user's word that a new identity there is the known host, with a new data folder."""


class ChangeHost(Mutation):
    host: Name


class ShowHost(Request):
    host: Name


class OpenSshTerminal(Mutation, SshWay):
    size: TerminalSize = TerminalSize()


class BrowseHost(Request):
    host: Name = LOCAL_HOST
    path: SystemText = Field(default="~", min_length=1, max_length=4096)
    """Absolute, or from `~`."""
    hidden: bool = False


class Folder(Model):
    name: str
    path: str
    is_repository: bool


class Folders(Model):
    path: str
    parent: str | None
    items: list[Folder]
    more: bool
    """There are more than the limit."""


class AddSource(Mutation):
    """A project has at most one source on each host."""

    project: Ref
    host: Name
    path: AbsolutePath


class RemoveSource(Mutation):
    project: Ref
    host: Name
