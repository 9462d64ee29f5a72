"""The operations that start a thread from another. They also need the grant to create threads."""

from treadle_engine.contracts import lineage
from treadle_engine.contracts.access import Needs
from treadle_engine.contracts.operations.registry import declare

THREAD_FORK = declare(
    "thread.fork",
    lineage.ForkThread,
    lineage.BranchedThread,
    Needs.PARTICIPANT,
    "Start a thread, or a side chat, whose agent knows what this one's does.",
)
THREAD_CONTINUE_WITH = declare(
    "thread.continue_with",
    lineage.ContinueThread,
    lineage.BranchedThread,
    Needs.PARTICIPANT,
    "Start a thread for another agent, in the same workspace, from a recap.",
)
