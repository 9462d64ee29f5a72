"""Checking the store's invariants, and rebuilding its projections."""

from treadle_engine.contracts.base import Model, Mutation, Ref


class Invariant(Model):
    name: str
    claim: str
    """What holds in a sound store."""
    faults: int
    examples: list[str]
    """The first few faults."""
    fix: str | None
    """None when there is no fault."""


class StoreReport(Model):
    sound: bool
    invariants: list[Invariant]


class Rebuild(Mutation):
    thread: Ref | None = None
    """By default, all."""


class Rebuilt(Model):
    threads: int
    records: int
    repaired: list[str]
    """The threads whose narrative or search index was not what their records say."""
    unreadable: dict[str, str]
    """The threads that were left as they are, each with what is wrong with its records."""
