"""The operations of inboxes and watches."""

from treadle_engine.contracts import inbox
from treadle_engine.contracts.access import Needs
from treadle_engine.contracts.base import Done, Page
from treadle_engine.contracts.operations.registry import declare

INBOX_SHOW = declare(
    "inbox.show", inbox.ShowInbox, inbox.Inbox, Needs.OBSERVER, "Show who may write to an inbox."
)
INBOX_ALLOW = declare(
    "inbox.allow",
    inbox.AllowWriters,
    inbox.Inbox,
    Needs.OWNER,
    "Set who may write to an inbox. A change starts a new epoch.",
)
INBOX_DESCRIBE = declare(
    "inbox.describe",
    inbox.DescribeAddress,
    inbox.AddressCard,
    Needs.ANYONE,
    "Look up an address, as its owner or with the grant to describe it.",
)
INBOX_SEND = declare(
    "inbox.send",
    inbox.SendNote,
    inbox.Note,
    Needs.ANYONE,
    "Leave a note for a thread's agent, with the grant to send there. It starts no run.",
)
NOTE_LIST = declare(
    "note.list",
    inbox.ListNotes,
    Page[inbox.Note],
    Needs.OBSERVER,
    "List an inbox's notes, oldest first.",
)
NOTE_SENT = declare(
    "note.sent",
    inbox.ListSentNotes,
    Page[inbox.Note],
    Needs.ANYONE,
    "List the notes that the caller left, newest first.",
)
NOTE_SHOW = declare(
    "note.show",
    inbox.ShowNote,
    inbox.Note,
    Needs.ANYONE,
    "Show what became of a note, to its sender or a reader of its thread.",
)
NOTE_WITHDRAW = declare(
    "note.withdraw",
    inbox.WithdrawNote,
    inbox.Note,
    Needs.ANYONE,
    "Take back an unread note, as its sender or the thread's owner.",
)
NOTE_READ = declare(
    "note.read",
    inbox.ReadNote,
    inbox.NextNote,
    Needs.CARRY,
    "Be offered the oldest unread note, as the carrier of the live attempt.",
)
NOTE_PIPED = declare(
    "note.piped", inbox.TakeNote, inbox.Note, Needs.CARRY, "Say that the agent's pipe took a note."
)
NOTE_ACKNOWLEDGE = declare(
    "note.acknowledge",
    inbox.TakeNote,
    inbox.Note,
    Needs.CARRY,
    "Close a note that the agent has read and will not answer.",
)
NOTE_REPLY = declare(
    "note.reply",
    inbox.ReplyToNote,
    inbox.Note,
    Needs.CARRY,
    "Close a note with the agent's reply to its sender.",
)
WATCH_ADD = declare(
    "watch.add",
    inbox.AddWatch,
    inbox.Watch,
    Needs.OBSERVER,
    "Ask for one notice, in a thread of your own, when a run or an attempt ends.",
)
WATCH_LIST = declare(
    "watch.list", inbox.ListWatches, Page[inbox.Watch], Needs.ANYONE, "List the caller's watches."
)
WATCH_CANCEL = declare(
    "watch.cancel", inbox.CancelWatch, Done, Needs.ANYONE, "Give up a watch before its notice."
)
