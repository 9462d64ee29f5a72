"""Checks and setup: the commands of a project's `.treadle.toml`, and the user's trust in them."""

from typing import Literal

from treadle_engine.contracts import limits
from treadle_engine.contracts.base import LOCAL_HOST, Model, Mutation, Name, Ref, SystemText
from treadle_engine.contracts.evidence import Check

CONFIG_FILE = ".treadle.toml"

Trust = Literal["untrusted", "changed", "automatic", "on_demand"]


class ProjectConfig(Model):
    """Each source has its own file, and its own trust."""

    host: str = LOCAL_HOST
    is_first_source: bool = True
    path: str
    text: str | None
    """None when there is no such file."""
    digest: str
    problem: str | None
    """Why it cannot be used, with the line. Or why its host cannot be asked: the rest is then of
    the text that was trusted last."""
    checks: dict[str, str]
    setup: str | None
    trust: Trust
    on_demand: bool = False
    """What the user chose when they last trusted it."""
    trusted_text: str | None
    """What the user trusted last."""
    check_seconds: int = limits.CHECK_SECONDS

    @property
    def is_trusted(self) -> bool:
        return self.trust in ("automatic", "on_demand")


class TrustProject(Mutation):
    project: Ref
    host: Name | None = None
    digest: str | None = None
    """Of the text that the user saw. It is refused as `stale` if the file has changed since."""
    on_demand: bool = False
    """Run the checks only when asked, and not after each run."""


class SuggestedCheck(Model):
    name: str
    command: str
    source: str
    """The file that suggests it."""


class AddChecks(Mutation):
    project: Ref
    host: Name | None = None
    checks: dict[Name, SystemText]
    on_demand: bool = False


class RunChecks(Mutation):
    thread: Ref
    names: list[Name] = []
    """By default all."""


class ReportedCheck(Model):
    """A command like a check that the agent ran itself. It proves nothing about the files now."""

    command: str
    exit_code: int | None


class ThreadChecks(Model):
    items: list[Check]
    """The latest result of each check in the thread's workspace."""
    not_run: list[str]
    reported: list[ReportedCheck]
    """Of the thread's last run."""
    config: ProjectConfig
