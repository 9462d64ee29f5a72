"""Line comments, the message that they become, and the mark of what has been reviewed."""

from treadle_engine.contracts import limits
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.review import AddComment, Comment
from treadle_engine.store.transaction import Reader, Transaction, new_id
from treadle_engine.work.review.tables import COMMENTS, MARKS, CommentRow


def comments_of(db: Reader, thread: str) -> list[CommentRow]:
    return db.all(COMMENTS, COMMENTS.c.thread == thread, order=COMMENTS.c.ordinal)


def describe(row: CommentRow) -> Comment:
    return Comment.model_validate(row._asdict())


def add(tx: Transaction, thread: str, request: AddComment) -> Comment:
    if tx.count(COMMENTS, COMMENTS.c.thread == thread) >= limits.COMMENTS:
        message = f"A review holds at most {limits.COMMENTS} comments. Send these first."
        raise TreadleError(Code.LIMIT, message)
    comment = Comment(id=new_id(), **request.model_dump(exclude={"key", "thread"}))
    tx.insert(COMMENTS, thread=thread, **comment.model_dump())
    tx.publish("review", thread)
    return comment


def as_message(preface: str, comments: list[CommentRow]) -> str:
    if not comments:
        return preface
    parts = [preface.strip() or "I reviewed your changes. Please address these comments."]
    for comment in sorted(comments, key=lambda comment: (comment.path, comment.line)):
        removed = " (a line that was removed, by its old number)" if comment.side == "old" else ""
        quote = "".join(f"> {line}\n" for line in comment.quote.splitlines() if line.strip())
        parts.append(f"{comment.path}:{comment.line}{removed}\n{quote}\n{comment.text}")
    return "\n\n".join(parts)


def set_mark(tx: Transaction, thread: str, tree: str | None) -> None:
    tx.delete(MARKS, MARKS.c.id == thread)
    if tree:
        tx.insert(MARKS, id=thread, tree=tree)
    tx.publish("review", thread)
