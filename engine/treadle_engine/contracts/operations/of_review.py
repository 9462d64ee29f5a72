"""The operations of review."""

from treadle_engine.contracts import evidence, jobs, review, runs, threads
from treadle_engine.contracts.access import Needs
from treadle_engine.contracts.base import Done, Page
from treadle_engine.contracts.operations.registry import declare

DIFF_LIST = declare(
    "diff.list",
    review.ListChanges,
    review.Changes,
    Needs.OBSERVER,
    "List a thread's changes, without their patches.",
)
DIFF_FILE = declare(
    "diff.file",
    review.ReadFileDiff,
    evidence.FileDiff,
    Needs.OBSERVER,
    "Read one file's patch between two snapshots.",
)
DIFF_MARK_REVIEWED = declare(
    "diff.mark_reviewed",
    review.MarkReviewed,
    Done,
    Needs.USER,
    "Note how far the user has reviewed.",
)
COMMENT_LIST = declare(
    "comment.list",
    threads.ShowThread,
    Page[review.Comment],
    Needs.USER,
    "List the line comments that are not sent yet.",
)
COMMENT_ADD = declare(
    "comment.add", review.AddComment, review.Comment, Needs.USER, "Comment on a line."
)
COMMENT_EDIT = declare("comment.edit", review.EditComment, Done, Needs.USER, "Reword a comment.")
COMMENT_REMOVE = declare(
    "comment.remove", review.RemoveComment, Done, Needs.USER, "Remove a comment."
)
COMMENT_SEND = declare(
    "comment.send",
    review.SendReview,
    runs.Run,
    Needs.USER,
    "Send the comments to the agent as one review.",
)
RUN_PREVIEW_REVERT = declare(
    "run.preview_revert",
    review.PreviewRevert,
    review.RevertPreview,
    Needs.USER,
    "Say what a revert would do.",
)
RUN_REVERT = declare(
    "run.revert",
    review.Revert,
    jobs.Job,
    Needs.USER,
    "Undo a run, a file or a hunk. The reply is the job once it has ended.",
)
