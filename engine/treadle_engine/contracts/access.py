"""Who is calling, and what they may do. The connection decides both; a payload never does."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Literal


class Grant(StrEnum):
    READ = "read"
    SUBMIT = "submit"
    CREATE_THREADS = "create_threads"
    DECIDE = "decide"
    ADMINISTER = "administer"


@dataclass(frozen=True)
class Actor:
    kind: Literal["user", "client", "agent"]
    id: str
    grants: frozenset[Grant]


USER = Actor(kind="user", id="user", grants=frozenset(Grant))
