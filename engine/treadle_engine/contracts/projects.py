"""Projects."""

from pydantic import Field

from treadle_engine.contracts import limits
from treadle_engine.contracts.base import AbsolutePath, Model, Mutation, Name, Ref, Request


class Project(Model):
    id: str
    name: str
    path: str
    """The folder of its first source."""
    instructions: str
    """Treadle's own project instructions, sent beside the prompt."""


class AddProject(Mutation):
    path: AbsolutePath


class ShowProject(Request):
    project: Ref


class ChangeProject(Mutation):
    project: Ref


class RelocateProject(Mutation):
    project: Ref
    path: AbsolutePath


class UpdateProject(Mutation):
    project: Ref
    name: Name | None = None
    instructions: str | None = Field(default=None, max_length=limits.INSTRUCTIONS_CHARS)
