"""The operations of archiving, deleting and races."""

from treadle_engine.contracts import environments, projects, races, threads
from treadle_engine.contracts.access import Needs
from treadle_engine.contracts.operations.registry import declare

PROJECT_LOSSES = declare(
    "project.losses",
    projects.ShowProject,
    environments.Losses,
    Needs.USER,
    "Say what deleting a project would cost.",
)
PROJECT_DELETE = declare(
    "project.delete",
    projects.ChangeProject,
    environments.Deleted,
    Needs.USER,
    "Delete a project and its threads. Its folder stays.",
)
THREAD_LOSSES = declare(
    "thread.losses",
    environments.ShowLosses,
    environments.Losses,
    Needs.OWNER,
    "Say what archiving or deleting a thread would cost.",
)
THREAD_ARCHIVE = declare(
    "thread.archive",
    threads.ChangeThread,
    threads.ChangedThreads,
    Needs.OWNER,
    "Archive a thread. Its work goes on for a short grace.",
)
THREAD_UNARCHIVE = declare(
    "thread.unarchive",
    threads.UnarchiveThread,
    threads.ChangedThreads,
    Needs.OWNER,
    "Bring a thread back, with its worktree.",
)
THREAD_DELETE = declare(
    "thread.delete",
    threads.ChangeThread,
    environments.Deleted,
    Needs.OWNER,
    "Delete a thread, and a worktree that only it uses.",
)
RACE_START = declare(
    "race.start",
    races.StartRace,
    races.Race,
    Needs.CREATE_THREADS,
    "Send one outcome to several agents, each in a new worktree.",
)
RACE_SHOW = declare(
    "race.show", races.ShowRace, races.Race, Needs.OBSERVER, "Compare a race's threads."
)
RACE_FINISH = declare(
    "race.finish",
    races.FinishRace,
    races.Race,
    Needs.OWNER,
    "Keep one thread of a race, and archive the rest.",
)
