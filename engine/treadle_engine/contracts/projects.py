"""Projects."""

from pydantic import Field

from treadle_engine.contracts import limits
from treadle_engine.contracts.base import (
    LOCAL_HOST,
    AbsolutePath,
    Model,
    Mutation,
    Name,
    Ref,
    Request,
)


class Source(Model):
    host: str
    path: str


class Project(Model):
    id: str
    name: str
    path: str
    """The folder of its first source."""
    sources: list[Source] = []
    instructions: str
    """Treadle's own project instructions, sent beside the prompt."""


class AddProject(Mutation):
    path: AbsolutePath
    host: Name = LOCAL_HOST


class ShowProject(Request):
    project: Ref


class ChangeProject(Mutation):
    project: Ref


class RelocateProject(Mutation):
    project: Ref
    path: AbsolutePath
    host: Name | None = None
    """Whose source has moved. By default the only one, else the one on this machine."""


class UpdateProject(Mutation):
    project: Ref
    name: Name | None = None
    instructions: str | None = Field(default=None, max_length=limits.INSTRUCTIONS_CHARS)
