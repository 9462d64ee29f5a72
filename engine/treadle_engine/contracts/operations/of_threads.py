"""The operations of threads."""

from treadle_engine.contracts import narrative, preflight, runs, threads
from treadle_engine.contracts.access import Needs
from treadle_engine.contracts.base import Page
from treadle_engine.contracts.operations.registry import declare

THREAD_NEW = declare(
    "thread.new", threads.NewThread, threads.Thread, Needs.CREATE_THREADS, "Create a thread."
)
THREAD_LIST = declare(
    "thread.list",
    threads.ListThreads,
    Page[threads.Thread],
    Needs.ANYONE,
    "List threads, newest first.",
)
THREAD_SHOW = declare(
    "thread.show", threads.ShowThread, threads.Thread, Needs.OBSERVER, "Show a thread."
)
THREAD_ACTIVITY = declare(
    "thread.activity",
    threads.ShowThread,
    threads.Activity,
    Needs.OBSERVER,
    "Show a thread's live run, queue and open actions.",
)
THREAD_UPDATE = declare(
    "thread.update",
    threads.UpdateThread,
    threads.Thread,
    Needs.OWNER,
    "Change a thread's title or settings.",
)
THREAD_READ = declare(
    "thread.read",
    narrative.ReadThread,
    narrative.NarrativePage,
    Needs.OBSERVER,
    "Read a page of the narrative.",
)
THREAD_READ_SINCE = declare(
    "thread.read_since",
    narrative.ReadSince,
    narrative.NarrativeChanges,
    Needs.OBSERVER,
    "Read the items that changed since a version.",
)
THREAD_ITEM = declare(
    "thread.item",
    narrative.ReadItem,
    narrative.WholeItem,
    Needs.OBSERVER,
    "Read one item with its whole text.",
)
THREAD_RECAP = declare(
    "thread.recap", threads.ShowThread, threads.Recap, Needs.OBSERVER, "Say where a thread stands."
)
THREAD_PREFLIGHT = declare(
    "thread.preflight",
    preflight.RunPreflight,
    preflight.Preflight,
    Needs.PARTICIPANT,
    "Say what would happen on Send.",
)
THREAD_SEND = declare(
    "thread.send",
    runs.Send,
    runs.Run,
    Needs.PARTICIPANT,
    "Admit a message as a run, or steer the live one.",
)
THREAD_STOP = declare(
    "thread.stop",
    threads.StopThread,
    threads.Thread,
    Needs.PARTICIPANT,
    "Stop the live run, and hold those queued behind it.",
)
THREAD_RESUME = declare(
    "thread.resume", threads.ChangeThread, threads.Thread, Needs.PARTICIPANT, "Release held runs."
)
THREAD_FRESH_SESSION = declare(
    "thread.fresh_session",
    threads.StartFreshSession,
    threads.Thread,
    Needs.PARTICIPANT,
    "Leave the agent's session and go on from a recap.",
)
DRAFT_SHOW = declare(
    "draft.show", threads.ShowThread, threads.Draft, Needs.USER, "Read a thread's unsent text."
)
DRAFT_SAVE = declare(
    "draft.save",
    threads.SaveDraft,
    threads.Draft,
    Needs.USER,
    "Keep a thread's unsent text. Ignored once its key was sent.",
)
