"""What all models share."""

from typing import Annotated, Generic, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from treadle_engine.contracts import limits
from treadle_engine.contracts.errors import TreadleError

LOCAL_HOST = "local"

Authority = Literal["read-only", "ask", "edit", "full"]
AUTHORITIES: tuple[Authority, ...] = ("read-only", "ask", "edit", "full")

Name = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=limits.NAME_CHARS)
]
# A count in the pattern, like `\w{1,64}`, would cost each validator megabytes, and time to build.
Handle = Annotated[
    str,
    StringConstraints(pattern=r"^\w[\w.-]*$", max_length=64),
    Field(description="One word of up to 64 letters, digits, dots, dashes and underscores."),
]
Ref = Annotated[
    str,
    Field(
        min_length=1,
        max_length=limits.NAME_CHARS,
        description="An id or a unique prefix of one. A project may also be given by name.",
    ),
]
Tree = Annotated[str, Field(pattern=r"^[0-9a-f]{40}$", description="The id of a snapshot.")]
# No system call takes a path, an argument or a variable that holds NUL.
SystemText = Annotated[str, StringConstraints(pattern=r"^[^\x00]*$")]
AbsolutePath = Annotated[
    SystemText, Field(min_length=1, max_length=4096, description="An absolute path.")
]
Timeout = Annotated[
    float, Field(ge=0, le=limits.WAIT_SECONDS, description="Seconds to wait at most.")
]


class Model(BaseModel):
    """Immutable. Unknown fields are ignored, so an older client reads a newer reply."""

    # Building each validator on first use keeps the import off the path to a usable window.
    model_config = ConfigDict(frozen=True, defer_build=True)


class Request(Model):
    """Unknown fields are refused, so a misspelt option never passes for a default."""

    model_config = ConfigDict(extra="forbid")


class Mutation(Request):
    key: Name | None = None
    """Idempotency key. The same request under the same key gets the first reply again."""


class PageRequest(Request):
    limit: int = Field(default=100, ge=1, le=limits.PAGE_ITEMS)
    cursor: str | None = None
    """`next_cursor` of the page before."""


ItemT = TypeVar("ItemT")


class Page(Model, Generic[ItemT]):
    items: list[ItemT]
    next_cursor: str | None = None


class Done(Model):
    """The reply of an operation that has nothing more to say."""


class SavedFile(Model):
    path: str
    size: int


class Problem(Model):
    code: str
    message: str

    @classmethod
    def of(cls, error: TreadleError) -> "Problem":
        return cls(code=error.code, message=error.message)
