"""The operations of runs, actions and attachments."""

from treadle_engine.contracts import actions, attachments, runs
from treadle_engine.contracts.access import Needs
from treadle_engine.contracts.base import Done, Page, PageRequest, SavedFile
from treadle_engine.contracts.operations.registry import declare

ATTACHMENT_ADD = declare(
    "attachment.add",
    attachments.AddAttachment,
    attachments.Attachment,
    Needs.USER,
    "Begin to copy a file or folder into the store.",
)
ATTACHMENT_WAIT = declare(
    "attachment.wait",
    attachments.WaitForAttachment,
    attachments.Attachment,
    Needs.OBSERVER,
    "Wait until an attachment is copied, or for the timeout.",
)
ATTACHMENT_REMOVE = declare(
    "attachment.remove",
    attachments.ChangeAttachment,
    Done,
    Needs.USER,
    "Cancel or discard an attachment that was not sent.",
)
ATTACHMENT_PREVIEW = declare(
    "attachment.preview",
    attachments.PreviewAttachment,
    attachments.AttachmentPreview,
    Needs.OBSERVER,
    "Read a small picture or the start of an attachment.",
)
ATTACHMENT_SAVE = declare(
    "attachment.save",
    attachments.SaveAttachment,
    SavedFile,
    Needs.USER,
    "Write an attachment to a file.",
)
RUN_LIST = declare(
    "run.list", runs.ListRuns, Page[runs.Run], Needs.OBSERVER, "List a thread's runs, oldest first."
)
RUN_SHOW = declare("run.show", runs.ShowRun, runs.Run, Needs.OBSERVER, "Show a run.")
RUN_WAIT = declare(
    "run.wait",
    runs.WaitForRun,
    runs.Run,
    Needs.OBSERVER,
    "Wait until a run is final, or for the timeout.",
)
RUN_DIFF = declare(
    "run.diff",
    runs.DiffRun,
    runs.RunDiff,
    Needs.OBSERVER,
    "Read a run's changes with their patches.",
)
RUN_EDIT = declare(
    "run.edit",
    runs.EditRun,
    runs.Run,
    Needs.PARTICIPANT,
    "Cancel a queued run and admit another in its place.",
)
RUN_DROP = declare("run.drop", runs.ChangeRun, runs.Run, Needs.PARTICIPANT, "Cancel a queued run.")
RUN_CONTINUE = declare(
    "run.continue",
    runs.ChangeRun,
    runs.Run,
    Needs.PARTICIPANT,
    "Take up what a run offers. The reply is the new run.",
)
ACTION_LIST = declare(
    "action.list",
    actions.ListActions,
    Page[actions.Action],
    Needs.ANYONE,
    "List open actions, oldest first.",
)
ACTION_RESOLVE = declare(
    "action.resolve",
    actions.ResolveAction,
    actions.Action,
    Needs.PARTICIPANT,
    "Decide an action, once.",
)
RULE_LIST = declare(
    "rule.list", PageRequest, Page[actions.StandingRule], Needs.USER, "List standing approvals."
)
RULE_REVOKE = declare(
    "rule.revoke", actions.RevokeRule, Done, Needs.USER, "Revoke a standing approval."
)
