"""Every operation of the engine, each declared once."""

from treadle_engine.contracts import (
    actions,
    agents,
    attachments,
    attention,
    checks,
    environments,
    evidence,
    jobs,
    landing,
    narrative,
    preflight,
    projects,
    races,
    review,
    routes,
    runs,
    search,
    system,
    terminals,
    threads,
)
from treadle_engine.contracts.access import Grant
from treadle_engine.contracts.base import Done, Mutation, Page, PageRequest, Request, SavedFile
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.operation import AnyOperation, Operation, ReplyT, RequestT

OPERATIONS: dict[str, AnyOperation] = {}


def find_operation(name: str) -> AnyOperation:
    if name not in OPERATIONS:
        message = f"There is no operation “{name[:80]}”. `treadle capabilities` lists them."
        raise TreadleError(Code.NOT_FOUND, message)
    return OPERATIONS[name]


def _declare(
    name: str, request: type[RequestT], reply: type[ReplyT], grant: Grant, summary: str
) -> Operation[RequestT, ReplyT]:
    OPERATIONS[name] = operation = Operation(name, request, reply, grant, summary)
    return operation


ENGINE_STATUS = _declare(
    "engine.status",
    Request,
    system.EngineStatus,
    Grant.READ,
    "Say which engine this is and how busy it is.",
)
ENGINE_CAPABILITIES = _declare(
    "engine.capabilities",
    Request,
    system.Capabilities,
    Grant.READ,
    "List versions, operations and limits.",
)
ENGINE_SHUTDOWN = _declare(
    "engine.shutdown",
    Mutation,
    Done,
    Grant.ADMINISTER,
    "Stop the engine. Live runs end as interrupted.",
)
ENGINE_BACKUP = _declare(
    "engine.backup",
    system.MakeBackup,
    SavedFile,
    Grant.ADMINISTER,
    "Write the store and its blobs to a new file.",
)
FEED_READ = _declare(
    "feed.read",
    system.ReadFeed,
    system.FeedPage,
    Grant.READ,
    "Read, or wait for, committed changes.",
)
SETTINGS_SHOW = _declare(
    "settings.show", Request, system.Settings, Grant.READ, "Show the settings."
)
SETTINGS_UPDATE = _declare(
    "settings.update", system.UpdateSettings, system.Settings, Grant.ADMINISTER, "Change settings."
)

PROJECT_ADD = _declare(
    "project.add",
    projects.AddProject,
    projects.Project,
    Grant.ADMINISTER,
    "Make a folder a project, or return the one it is.",
)
PROJECT_LIST = _declare(
    "project.list", PageRequest, Page[projects.Project], Grant.READ, "List projects, oldest first."
)
PROJECT_SHOW = _declare(
    "project.show", projects.ShowProject, projects.Project, Grant.READ, "Show a project."
)
PROJECT_UPDATE = _declare(
    "project.update",
    projects.UpdateProject,
    projects.Project,
    Grant.ADMINISTER,
    "Rename a project or set its instructions.",
)
PROJECT_RELOCATE = _declare(
    "project.relocate",
    projects.RelocateProject,
    projects.Project,
    Grant.ADMINISTER,
    "Point a project at the folder it moved to.",
)

AGENT_LIST = _declare(
    "agent.list",
    PageRequest,
    Page[agents.Agent],
    Grant.READ,
    "List agents. This starts none of them.",
)
AGENT_SHOW = _declare("agent.show", agents.ShowAgent, agents.Agent, Grant.READ, "Show an agent.")
AGENT_ADD = _declare(
    "agent.add",
    agents.AddAgent,
    agents.Agent,
    Grant.ADMINISTER,
    "Add, probe and enable a command as an agent.",
)
AGENT_ENABLE = _declare(
    "agent.enable", agents.ChangeAgent, agents.Agent, Grant.ADMINISTER, "Probe and enable an agent."
)
AGENT_DISABLE = _declare(
    "agent.disable",
    agents.ChangeAgent,
    agents.Agent,
    Grant.ADMINISTER,
    "Stop admitting work for an agent.",
)
AGENT_REVALIDATE = _declare(
    "agent.revalidate",
    agents.ChangeAgent,
    agents.Agent,
    Grant.ADMINISTER,
    "Probe an agent and accept what it can do now.",
)
AGENT_REMOVE = _declare(
    "agent.remove", agents.ChangeAgent, Done, Grant.ADMINISTER, "Forget an agent. Its threads stay."
)
AGENT_INSTALL = _declare(
    "agent.install",
    agents.ChangeAgent,
    agents.Agent,
    Grant.ADMINISTER,
    "Install an agent's pinned package into the data folder, and enable it.",
)
AGENT_INSTALLATION = _declare(
    "agent.installation",
    agents.ShowAgent,
    agents.Installation,
    Grant.READ,
    "Say how far an install has come.",
)
AGENT_CANCEL_INSTALL = _declare(
    "agent.cancel_install",
    agents.ChangeAgent,
    Done,
    Grant.ADMINISTER,
    "Give up an install. Nothing of it remains.",
)
AGENT_SIGN_IN = _declare(
    "agent.sign_in",
    terminals.SignIn,
    terminals.Terminal,
    Grant.ADMINISTER,
    "Run the agent's own sign-in in a terminal. It is probed again when that ends.",
)

ROUTE_LIST = _declare("route.list", PageRequest, Page[routes.Route], Grant.READ, "List routes.")
ROUTE_ADD = _declare(
    "route.add", routes.AddRoute, routes.Route, Grant.ADMINISTER, "Add or change a route."
)
ROUTE_SET_KEY = _declare(
    "route.set_key",
    routes.SetRouteKey,
    routes.Route,
    Grant.ADMINISTER,
    "Put a route's key into the keyring.",
)
ROUTE_CHECK = _declare(
    "route.check",
    routes.ShowRoute,
    routes.RouteCheck,
    Grant.ADMINISTER,
    "Ask a route's endpoint for its models.",
)
ROUTE_REMOVE = _declare(
    "route.remove",
    routes.ChangeRoute,
    Done,
    Grant.ADMINISTER,
    "Forget a route and its key. Threads that use it are blocked.",
)
KEYRING_STATUS = _declare(
    "keyring.status",
    Request,
    routes.KeyringStatus,
    Grant.READ,
    "Say whether there is a keyring for keys.",
)

THREAD_NEW = _declare(
    "thread.new", threads.NewThread, threads.Thread, Grant.CREATE_THREADS, "Create a thread."
)
THREAD_LIST = _declare(
    "thread.list",
    threads.ListThreads,
    Page[threads.Thread],
    Grant.READ,
    "List threads, newest first.",
)
THREAD_SHOW = _declare(
    "thread.show", threads.ShowThread, threads.Thread, Grant.READ, "Show a thread."
)
THREAD_ACTIVITY = _declare(
    "thread.activity",
    threads.ShowThread,
    threads.Activity,
    Grant.READ,
    "Show a thread's live run, queue and open actions.",
)
THREAD_UPDATE = _declare(
    "thread.update",
    threads.UpdateThread,
    threads.Thread,
    Grant.DECIDE,
    "Change a thread's title or settings.",
)
THREAD_READ = _declare(
    "thread.read",
    narrative.ReadThread,
    narrative.NarrativePage,
    Grant.READ,
    "Read a page of the narrative.",
)
THREAD_CHANGES = _declare(
    "thread.changes",
    narrative.ReadChanges,
    narrative.NarrativeChanges,
    Grant.READ,
    "Read the items that changed since a version.",
)
THREAD_ITEM = _declare(
    "thread.item",
    narrative.ReadItem,
    narrative.WholeItem,
    Grant.READ,
    "Read one item with its whole text.",
)
THREAD_RECAP = _declare(
    "thread.recap", threads.ShowThread, threads.Recap, Grant.READ, "Say where a thread stands."
)
THREAD_PREFLIGHT = _declare(
    "thread.preflight",
    preflight.RunPreflight,
    preflight.Preflight,
    Grant.READ,
    "Say what would happen on Send.",
)
THREAD_SEND = _declare(
    "thread.send",
    runs.Send,
    runs.Run,
    Grant.SUBMIT,
    "Admit a message as a run, or steer the live one.",
)
THREAD_STOP = _declare(
    "thread.stop",
    threads.StopThread,
    threads.Thread,
    Grant.SUBMIT,
    "Stop the live run, and hold those queued behind it.",
)
THREAD_RESUME = _declare(
    "thread.resume", threads.ChangeThread, threads.Thread, Grant.SUBMIT, "Release held runs."
)
THREAD_FRESH_SESSION = _declare(
    "thread.fresh_session",
    threads.StartFreshSession,
    threads.Thread,
    Grant.DECIDE,
    "Leave the agent's session and go on from a recap.",
)
THREAD_NEWS = _declare(
    "thread.news",
    threads.ShowThread,
    attention.News,
    Grant.READ,
    "Say what happened since the user last looked.",
)
THREAD_MARK_READ = _declare(
    "thread.mark_read", attention.MarkRead, Done, Grant.DECIDE, "Note how far the user has read."
)
THREAD_MARK_UNREAD = _declare(
    "thread.mark_unread",
    threads.ChangeThread,
    Done,
    Grant.DECIDE,
    "Make the last run unread again.",
)
THREAD_SEARCH = _declare(
    "thread.search",
    search.Search,
    Page[search.SearchHit],
    Grant.READ,
    "Search all threads by words, newest first.",
)
THREAD_FIND = _declare(
    "thread.find",
    search.FindInThread,
    search.FoundInThread,
    Grant.READ,
    "Find an exact text in one thread.",
)
THREAD_FILES = _declare(
    "thread.files",
    search.FindFiles,
    search.FoundFiles,
    Grant.READ,
    "Find files by name in a thread's workspace.",
)
THREAD_EXPORT = _declare(
    "thread.export",
    search.ExportThread,
    search.Export,
    Grant.ADMINISTER,
    "Write a thread out as Markdown or JSON.",
)
DRAFT_SHOW = _declare(
    "draft.show", threads.ShowThread, threads.Draft, Grant.READ, "Read a thread's unsent text."
)
DRAFT_SAVE = _declare(
    "draft.save",
    threads.SaveDraft,
    threads.Draft,
    Grant.SUBMIT,
    "Keep a thread's unsent text. Ignored once its key was sent.",
)

ATTACHMENT_ADD = _declare(
    "attachment.add",
    attachments.AddAttachment,
    attachments.Attachment,
    Grant.ADMINISTER,
    "Begin to copy a file or folder into the store.",
)
ATTACHMENT_WAIT = _declare(
    "attachment.wait",
    attachments.WaitForAttachment,
    attachments.Attachment,
    Grant.READ,
    "Wait until an attachment is copied, or for the timeout.",
)
ATTACHMENT_REMOVE = _declare(
    "attachment.remove",
    attachments.ChangeAttachment,
    Done,
    Grant.SUBMIT,
    "Cancel or discard an attachment that was not sent.",
)
ATTACHMENT_PREVIEW = _declare(
    "attachment.preview",
    attachments.PreviewAttachment,
    attachments.AttachmentPreview,
    Grant.READ,
    "Read a small picture or the start of an attachment.",
)
ATTACHMENT_SAVE = _declare(
    "attachment.save",
    attachments.SaveAttachment,
    SavedFile,
    Grant.ADMINISTER,
    "Write an attachment to a file.",
)

RUN_LIST = _declare(
    "run.list", runs.ListRuns, Page[runs.Run], Grant.READ, "List a thread's runs, oldest first."
)
RUN_SHOW = _declare("run.show", runs.ShowRun, runs.Run, Grant.READ, "Show a run.")
RUN_WAIT = _declare(
    "run.wait",
    runs.WaitForRun,
    runs.Run,
    Grant.READ,
    "Wait until a run is final, or for the timeout.",
)
RUN_DIFF = _declare(
    "run.diff", runs.DiffRun, runs.RunDiff, Grant.READ, "Read a run's changes with their patches."
)
RUN_EDIT = _declare(
    "run.edit",
    runs.EditRun,
    runs.Run,
    Grant.SUBMIT,
    "Cancel a queued run and admit another in its place.",
)
RUN_DROP = _declare("run.drop", runs.ChangeRun, runs.Run, Grant.SUBMIT, "Cancel a queued run.")
RUN_CONTINUE = _declare(
    "run.continue",
    runs.ChangeRun,
    runs.Run,
    Grant.SUBMIT,
    "Take up what a run offers. The reply is the new run.",
)

ACTION_LIST = _declare(
    "action.list",
    actions.ListActions,
    Page[actions.Action],
    Grant.READ,
    "List open actions, oldest first.",
)
ACTION_RESOLVE = _declare(
    "action.resolve", actions.ResolveAction, actions.Action, Grant.DECIDE, "Decide an action, once."
)
RULE_LIST = _declare(
    "rule.list", PageRequest, Page[actions.StandingRule], Grant.READ, "List standing approvals."
)
RULE_REVOKE = _declare(
    "rule.revoke", actions.RevokeRule, Done, Grant.DECIDE, "Revoke a standing approval."
)

NEED_LIST = _declare(
    "need.list",
    PageRequest,
    Page[attention.Need],
    Grant.READ,
    "List all that waits for the user, oldest first.",
)
NOTICE_LIST = _declare(
    "notice.list",
    PageRequest,
    Page[attention.Notice],
    Grant.READ,
    "List the user's unread notices, newest first.",
)
NOTICE_TAKE = _declare(
    "notice.take",
    Mutation,
    Page[attention.Notice],
    Grant.DECIDE,
    "Take the notices that are still to be announced. Each is given out once.",
)

TERMINAL_LIST = _declare(
    "terminal.list",
    terminals.ListTerminals,
    Page[terminals.Terminal],
    Grant.READ,
    "List terminals.",
)
TERMINAL_OPEN = _declare(
    "terminal.open",
    terminals.OpenTerminal,
    terminals.Terminal,
    Grant.ADMINISTER,
    "Start a shell in a thread's workspace.",
)
TERMINAL_READ = _declare(
    "terminal.read",
    terminals.ReadTerminal,
    terminals.TerminalOutput,
    Grant.ADMINISTER,
    "Read, or wait for, a terminal's output.",
)
TERMINAL_SEND = _declare(
    "terminal.send", terminals.SendToTerminal, Done, Grant.ADMINISTER, "Type into a live terminal."
)
TERMINAL_RESIZE = _declare(
    "terminal.resize", terminals.ResizeTerminal, Done, Grant.ADMINISTER, "Set a terminal's size."
)
TERMINAL_CLOSE = _declare(
    "terminal.close",
    terminals.CloseTerminal,
    Done,
    Grant.ADMINISTER,
    "End a terminal and all that it started.",
)

JOB_LIST = _declare(
    "job.list", jobs.ListJobs, Page[jobs.Job], Grant.READ, "List a thread's jobs, newest first."
)
JOB_WAIT = _declare(
    "job.wait",
    jobs.WaitForJob,
    jobs.Job,
    Grant.READ,
    "Wait until a job has ended, or for the timeout.",
)
JOB_OUTPUT = _declare(
    "job.output",
    jobs.ReadJobOutput,
    jobs.JobOutput,
    Grant.READ,
    "Read, or wait for, a job's output.",
)
JOB_CANCEL = _declare(
    "job.cancel",
    jobs.CancelJob,
    jobs.Job,
    Grant.DECIDE,
    "Stop a job, where that leaves nothing half done.",
)
JOB_TAKE_OFFER = _declare(
    "job.take_offer", jobs.TakeOffer, jobs.Taken, Grant.DECIDE, "Take up what a job offers."
)

ENVIRONMENT_LIST = _declare(
    "environment.list",
    environments.ListEnvironments,
    Page[environments.Environment],
    Grant.READ,
    "List folders and worktrees.",
)
ENVIRONMENT_REMOVE = _declare(
    "environment.remove",
    environments.RemoveEnvironment,
    Done,
    Grant.ADMINISTER,
    "Remove a retired worktree's folder now. Its saved work stays.",
)
PROJECT_BRANCHES = _declare(
    "project.branches",
    projects.ShowProject,
    environments.Branches,
    Grant.READ,
    "List the branches that a worktree can start from.",
)
PROJECT_COMMIT_ALL = _declare(
    "project.commit_all",
    projects.ChangeProject,
    environments.Branches,
    Grant.ADMINISTER,
    "Make a project's first commit, so that it can have worktrees.",
)
PROJECT_DELETE = _declare(
    "project.delete",
    projects.ChangeProject,
    threads.ChangedThreads,
    Grant.ADMINISTER,
    "Delete a project and its threads. Its folder stays.",
)
THREAD_SET_WORKSPACE = _declare(
    "thread.set_workspace",
    environments.SetWorkspace,
    threads.Thread,
    Grant.DECIDE,
    "Choose where a thread works, before its first run.",
)
THREAD_LOSSES = _declare(
    "thread.losses",
    environments.ShowLosses,
    environments.Losses,
    Grant.READ,
    "Say what archiving or deleting a thread would cost.",
)
THREAD_ARCHIVE = _declare(
    "thread.archive",
    threads.ChangeThread,
    threads.ChangedThreads,
    Grant.DECIDE,
    "Archive a thread. Its work goes on for a short grace.",
)
THREAD_UNARCHIVE = _declare(
    "thread.unarchive",
    threads.UnarchiveThread,
    threads.ChangedThreads,
    Grant.DECIDE,
    "Bring a thread back, with its worktree.",
)
THREAD_DELETE = _declare(
    "thread.delete",
    threads.ChangeThread,
    threads.ChangedThreads,
    Grant.DECIDE,
    "Delete a thread, and a worktree that only it uses.",
)

PROJECT_CONFIG = _declare(
    "project.config",
    projects.ShowProject,
    checks.ProjectConfig,
    Grant.READ,
    "Show a project's checks and setup, and whether they are trusted.",
)
PROJECT_TRUST = _declare(
    "project.trust",
    checks.TrustProject,
    checks.ProjectConfig,
    Grant.ADMINISTER,
    "Let a project's checks and setup run, as they read now.",
)
PROJECT_DISTRUST = _declare(
    "project.distrust",
    projects.ChangeProject,
    checks.ProjectConfig,
    Grant.ADMINISTER,
    "Run none of a project's commands any more.",
)
CHECK_SUGGEST = _declare(
    "check.suggest",
    projects.ShowProject,
    Page[checks.SuggestedCheck],
    Grant.READ,
    "Suggest checks from a project's files.",
)
CHECK_ADD = _declare(
    "check.add",
    checks.AddChecks,
    checks.ProjectConfig,
    Grant.ADMINISTER,
    "Write checks into a project's .treadle.toml.",
)
CHECK_RUN = _declare(
    "check.run",
    checks.RunChecks,
    Page[evidence.Check],
    Grant.SUBMIT,
    "Begin to run checks in a thread's workspace.",
)
THREAD_CHECKS = _declare(
    "thread.checks",
    threads.ShowThread,
    checks.ThreadChecks,
    Grant.READ,
    "Show a thread's checks, and whether they still hold.",
)

DIFF_LIST = _declare(
    "diff.list",
    review.ListChanges,
    review.Changes,
    Grant.READ,
    "List a thread's changes, without their patches.",
)
DIFF_FILE = _declare(
    "diff.file",
    review.ReadFileDiff,
    evidence.FileDiff,
    Grant.READ,
    "Read one file's patch between two snapshots.",
)
DIFF_MARK_REVIEWED = _declare(
    "diff.mark_reviewed",
    review.MarkReviewed,
    Done,
    Grant.DECIDE,
    "Note how far the user has reviewed.",
)
COMMENT_LIST = _declare(
    "comment.list",
    threads.ShowThread,
    Page[review.Comment],
    Grant.READ,
    "List the line comments that are not sent yet.",
)
COMMENT_ADD = _declare(
    "comment.add", review.AddComment, review.Comment, Grant.DECIDE, "Comment on a line."
)
COMMENT_CHANGE = _declare(
    "comment.change", review.ChangeComment, Done, Grant.DECIDE, "Reword or remove a comment."
)
COMMENT_SEND = _declare(
    "comment.send",
    review.SendReview,
    runs.Run,
    Grant.DECIDE,
    "Send the comments to the agent as one review.",
)
RUN_PREVIEW_REVERT = _declare(
    "run.preview_revert",
    review.PreviewRevert,
    review.RevertPreview,
    Grant.READ,
    "Say what a revert would do.",
)
RUN_REVERT = _declare(
    "run.revert",
    review.Revert,
    jobs.Job,
    Grant.DECIDE,
    "Undo a run, a file or a hunk. The reply is the job once it has ended.",
)

PROJECT_COLLISIONS = _declare(
    "project.collisions",
    projects.ShowProject,
    Page[landing.Collision],
    Grant.READ,
    "List where a project's worktrees change the same files.",
)
THREAD_WORK = _declare(
    "thread.work",
    threads.ShowThread,
    landing.WorkState,
    Grant.READ,
    "Say where a thread's work stands, and what can be done with it.",
)
THREAD_COMMIT = _declare(
    "thread.commit", landing.BoundToTree, jobs.Job, Grant.DECIDE, "Begin to commit a thread's work."
)
THREAD_LAND = _declare(
    "thread.land",
    landing.Land,
    jobs.Job,
    Grant.DECIDE,
    "Begin to merge a thread's work into its base, once the checks pass there.",
)
THREAD_PUSH = _declare(
    "thread.push",
    landing.BoundToTree,
    jobs.Job,
    Grant.ADMINISTER,
    "Begin to commit a thread's work and push its branch.",
)
THREAD_PULL_REQUEST = _declare(
    "thread.pull_request",
    landing.OpenPullRequest,
    jobs.Job,
    Grant.ADMINISTER,
    "Begin to push, and to open a pull request with gh.",
)

RACE_START = _declare(
    "race.start",
    races.StartRace,
    races.Race,
    Grant.CREATE_THREADS,
    "Send one outcome to several agents, each in a new worktree.",
)
RACE_SHOW = _declare(
    "race.show", races.ShowRace, races.Race, Grant.READ, "Compare a race's threads."
)
RACE_FINISH = _declare(
    "race.finish",
    races.FinishRace,
    races.Race,
    Grant.DECIDE,
    "Keep one thread of a race, and archive the rest.",
)
