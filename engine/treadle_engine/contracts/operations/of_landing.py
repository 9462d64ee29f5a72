"""The operations of landing."""

from treadle_engine.contracts import jobs, landing, projects, threads
from treadle_engine.contracts.access import Needs
from treadle_engine.contracts.base import Page
from treadle_engine.contracts.operations.registry import declare

PROJECT_COLLISIONS = declare(
    "project.collisions",
    projects.ShowProject,
    Page[landing.Collision],
    Needs.USER,
    "List where a project's worktrees change the same files.",
)
THREAD_WORK = declare(
    "thread.work",
    threads.ShowThread,
    landing.WorkState,
    Needs.USER,
    "Say where a thread's work stands, and what can be done with it.",
)
THREAD_COMMIT = declare(
    "thread.commit", landing.BoundToTree, jobs.Job, Needs.USER, "Begin to commit a thread's work."
)
THREAD_LAND = declare(
    "thread.land",
    landing.Land,
    jobs.Job,
    Needs.USER,
    "Begin to merge a thread's work into its base, once the checks pass there.",
)
THREAD_PUSH = declare(
    "thread.push",
    landing.BoundToTree,
    jobs.Job,
    Needs.USER,
    "Begin to commit a thread's work and push its branch.",
)
THREAD_PULL_REQUEST = declare(
    "thread.pull_request",
    landing.OpenPullRequest,
    jobs.Job,
    Needs.USER,
    "Begin to push, and to open a pull request with gh.",
)
