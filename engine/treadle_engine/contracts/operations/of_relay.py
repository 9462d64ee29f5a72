"""The operations of Thread Relay, and the agents' four tools."""

from treadle_engine.contracts import relay, tool_replies, tools
from treadle_engine.contracts.access import Needs
from treadle_engine.contracts.base import Done, Page, PageRequest
from treadle_engine.contracts.operations.registry import declare
from treadle_engine.contracts.relay_models import ThreadDeliveryReceiptV1, ThreadReadProjectionV1
from treadle_engine.contracts.threads import Thread

RELAY_LIST = declare(
    "relay.list",
    relay.ListRelayThreads,
    relay.RelayThreads,
    Needs.USER,
    "List a project's own and foreign threads.",
)
RELAY_READ = declare(
    "relay.read",
    relay.ReadRelayThread,
    ThreadReadProjectionV1,
    Needs.USER,
    "Read a page of any thread's conversation, bounded and redacted.",
)
RELAY_EXCERPT = declare(
    "relay.excerpt",
    relay.ReferToThread,
    relay.Excerpt,
    Needs.USER,
    "Quote the end of a thread, for a message to another.",
)
RELAY_SEND = declare(
    "relay.send",
    relay.SendRelay,
    ThreadDeliveryReceiptV1,
    Needs.USER,
    "Send a follow-up, a steer or a note to any thread.",
)
RELAY_SUBMIT = declare(
    "relay.submit",
    relay.SubmitEnvelope,
    ThreadDeliveryReceiptV1,
    Needs.USER,
    "Send with an envelope that the caller has filled in.",
)
RELAY_SHOW = declare(
    "relay.show", relay.ShowRelay, ThreadDeliveryReceiptV1, Needs.USER, "Show a delivery's receipt."
)
RELAY_DELIVERIES = declare(
    "relay.deliveries",
    relay.ListDeliveries,
    Page[relay.RelayProgress],
    Needs.USER,
    "List what a thread sent and received, newest first.",
)
RELAY_CANCEL = declare(
    "relay.cancel",
    relay.ChangeRelay,
    ThreadDeliveryReceiptV1,
    Needs.USER,
    "Take back a delivery that has not reached its agent.",
)
RELAY_RESEND = declare(
    "relay.resend",
    relay.ResendRelay,
    ThreadDeliveryReceiptV1,
    Needs.USER,
    "Send an expired or failed delivery again, as a new one.",
)
RELAY_APPROVE = declare(
    "relay.approve",
    relay.ApproveProposals,
    relay.Receipts,
    Needs.USER,
    "Allow proposals as they were shown, or with an edit.",
)
RELAY_FORK = declare(
    "relay.fork",
    relay.ChangeForeign,
    Thread,
    Needs.USER,
    "Go on with a copy of a foreign thread, as a thread of Treadle's.",
)
RELAY_CONFIRM_CLOSED = declare(
    "relay.confirm_closed",
    relay.ChangeForeign,
    Done,
    Needs.USER,
    "Say that a foreign thread is open in no other client.",
)
PAIR_LIST = declare(
    "pair.list",
    PageRequest,
    Page[relay.ProjectPair],
    Needs.USER,
    "List the pairs of projects that may relay.",
)
PAIR_ALLOW = declare(
    "pair.allow",
    relay.ChangePair,
    relay.ProjectPair,
    Needs.USER,
    "Let two projects' threads list, read and address each other.",
)
PAIR_REVOKE = declare(
    "pair.revoke", relay.ChangePair, Done, Needs.USER, "Keep two projects apart again."
)
TOOL_THREAD_LIST = declare(
    "tool.thread_list",
    tools.ThreadList,
    relay.RelayThreads,
    Needs.AGENT,
    "List threads, as an agent.",
)
TOOL_THREAD_READ = declare(
    "tool.thread_read",
    tools.ThreadRead,
    tool_replies.ThreadReadReply,
    Needs.AGENT,
    "Read a thread or the inbox, as an agent.",
)
TOOL_THREAD_SEND = declare(
    "tool.thread_send",
    tools.ThreadSend,
    tool_replies.ThreadSendReply,
    Needs.AGENT,
    "Propose a message or reply to a note, as an agent.",
)
TOOL_THREAD_STATUS = declare(
    "tool.thread_status",
    tools.ThreadStatus,
    tool_replies.ThreadStatusReply,
    Needs.AGENT,
    "Look at a thread or wait for it, as an agent.",
)
