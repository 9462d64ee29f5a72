"""The operations of worktrees and jobs."""

from treadle_engine.contracts import environments, jobs, threads
from treadle_engine.contracts.access import Needs
from treadle_engine.contracts.base import Done, Page
from treadle_engine.contracts.operations.registry import declare

JOB_LIST = declare(
    "job.list", jobs.ListJobs, Page[jobs.Job], Needs.OBSERVER, "List a thread's jobs, newest first."
)
JOB_WAIT = declare(
    "job.wait",
    jobs.WaitForJob,
    jobs.Job,
    Needs.OBSERVER,
    "Wait until a job has ended, or for the timeout.",
)
JOB_OUTPUT = declare(
    "job.output",
    jobs.ReadJobOutput,
    jobs.JobOutput,
    Needs.OBSERVER,
    "Read, or wait for, a job's output.",
)
JOB_CANCEL = declare(
    "job.cancel",
    jobs.CancelJob,
    jobs.Job,
    Needs.USER,
    "Stop a job, where that leaves nothing half done.",
)
JOB_TAKE_OFFER = declare(
    "job.take_offer", jobs.TakeOffer, jobs.Taken, Needs.USER, "Take up what a job offers."
)
ENVIRONMENT_LIST = declare(
    "environment.list",
    environments.ListEnvironments,
    Page[environments.Environment],
    Needs.USER,
    "List folders and worktrees.",
)
ENVIRONMENT_REMOVE = declare(
    "environment.remove",
    environments.RemoveEnvironment,
    Done,
    Needs.USER,
    "Remove a retired worktree's folder now. Its saved work stays.",
)
PROJECT_BRANCHES = declare(
    "project.branches",
    environments.ShowSource,
    environments.Branches,
    Needs.CREATE_THREADS,
    "List the branches that a worktree can start from.",
)
PROJECT_COMMIT_ALL = declare(
    "project.commit_all",
    environments.ChangeSource,
    environments.Branches,
    Needs.USER,
    "Make a project's first commit, so that it can have worktrees.",
)
THREAD_SET_WORKSPACE = declare(
    "thread.set_workspace",
    environments.SetWorkspace,
    threads.Thread,
    Needs.USER,
    "Choose where a thread works, before its first run.",
)
