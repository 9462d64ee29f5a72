"""What a revert job has on record before it touches a file."""

from treadle_engine.contracts.base import Model
from treadle_engine.store.tables import JOBS
from treadle_engine.store.transaction import Reader


class Intent(Model):
    before: str
    after: str
    """The workspace as it was found, and as it is to be."""
    subject: str
    """What is reverted, in words."""
    whole: bool = True
    """The subject is all that the run changed."""
    files: int
    """A rename is one, though it has two paths."""
    undoes: str | None = None
    """The revert that this one takes back."""
    partly: bool = False
    """Files that are in the way are passed over."""


def intent_of(db: Reader, job: str) -> Intent:
    return Intent.model_validate_json(db.get(JOBS, job).intent or "")
