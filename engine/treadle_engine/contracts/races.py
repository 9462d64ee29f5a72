"""Races: one outcome sent to several agents or models, each in a worktree of its own."""

from datetime import datetime

from pydantic import Field

from treadle_engine.contracts.base import Authority, Model, Mutation, Name, Ref, Request
from treadle_engine.contracts.runs import Run
from treadle_engine.contracts.threads import Thread


class Entrant(Request):
    agent: Name
    model: Name | None = None
    route: Name | None = None


class StartRace(Mutation):
    project: Ref
    text: str
    entrants: list[Entrant] = Field(min_length=2, max_length=4)
    attachments: list[Ref] = []
    authority: Authority = "ask"
    host: Name | None = None
    """By default that of the project's first source."""
    base: Name | None = None
    allow_secret: bool = False


class RaceEntry(Model):
    thread: Thread
    agent: str
    """Its title."""
    run: Run | None
    """Its latest, with its checks."""
    seconds: float
    """At work, over all its runs."""
    landed: bool


class Race(Model):
    id: str
    project: str
    text: str
    entries: list[RaceEntry]
    winner: str | None
    started_at: datetime


class ShowRace(Request):
    race: Ref


class FinishRace(Mutation):
    race: Ref
    winner: Ref
    """The thread to keep. The others are archived."""
