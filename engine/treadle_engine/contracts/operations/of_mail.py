"""The operations of messages, claims and subscriptions."""

from treadle_engine.contracts import mail
from treadle_engine.contracts.access import Needs
from treadle_engine.contracts.base import Done, Page, PageRequest
from treadle_engine.contracts.operations.registry import declare

MESSAGE_SEND = declare(
    "message.send",
    mail.SendMessage,
    mail.Message,
    Needs.PARTICIPANT,
    "Post a message in a thread, for the user or for clients.",
)
MESSAGE_SHOW = declare(
    "message.show",
    mail.ShowMessage,
    mail.Message,
    Needs.ANYONE,
    "Show a message, and how far it has got.",
)
MESSAGE_LIST = declare(
    "message.list",
    mail.ListMessages,
    Page[mail.Message],
    Needs.ANYONE,
    "List messages. This settles no delivery.",
)
MESSAGE_CANCEL = declare(
    "message.cancel",
    mail.CancelMessage,
    mail.Message,
    Needs.ANYONE,
    "Take a message back from the recipients that have not begun on it.",
)
MESSAGE_CLAIM = declare(
    "message.claim",
    mail.ClaimMessages,
    mail.Arrivals,
    Needs.ANYONE,
    "Claim a batch of the messages that wait for the caller.",
)
MESSAGE_WAIT = declare(
    "message.wait",
    mail.WaitForMessages,
    mail.Arrivals,
    Needs.ANYONE,
    "Wait for messages, which it claims, or for news in a subscription.",
)
MESSAGE_ACKNOWLEDGE = declare(
    "message.acknowledge",
    mail.Acknowledge,
    mail.Message,
    Needs.ANYONE,
    "Close a message to the caller without a reply.",
)
MESSAGE_REPLY = declare(
    "message.reply",
    mail.Reply,
    mail.Message,
    Needs.ANYONE,
    "Answer a message to the caller, and close it.",
)
CLAIM_RENEW = declare(
    "claim.renew", mail.RenewClaim, mail.Held, Needs.ANYONE, "Start a claim's time afresh."
)
CLAIM_INTEND = declare(
    "claim.intend",
    mail.UnderClaim,
    mail.Held,
    Needs.ANYONE,
    "Commit the intent to act on claimed messages, before acting.",
)
CLAIM_RELEASE = declare(
    "claim.release",
    mail.UnderClaim,
    mail.Held,
    Needs.ANYONE,
    "Give back claimed messages that have no intent yet.",
)
CLAIM_CONFIRM = declare(
    "claim.confirm",
    mail.UnderClaim,
    mail.Held,
    Needs.ANYONE,
    "Confirm that claimed messages have arrived. They can be answered later.",
)
CLAIM_FAIL = declare(
    "claim.fail",
    mail.FailClaim,
    mail.Held,
    Needs.ANYONE,
    "Say why claimed messages could not be taken in.",
)
SUBSCRIPTION_OPEN = declare(
    "subscription.open",
    mail.OpenSubscription,
    mail.Subscription,
    Needs.OBSERVER,
    "Start or resume a durable cursor over a thread's records.",
)
SUBSCRIPTION_LIST = declare(
    "subscription.list",
    PageRequest,
    Page[mail.Subscription],
    Needs.ANYONE,
    "List the caller's subscriptions.",
)
SUBSCRIPTION_NEXT = declare(
    "subscription.next",
    mail.ReadSubscription,
    mail.NextPage,
    Needs.ANYONE,
    "Read a subscription's page, or wait for one.",
)
SUBSCRIPTION_CONFIRM = declare(
    "subscription.confirm",
    mail.ConfirmPage,
    mail.Subscription,
    Needs.ANYONE,
    "Confirm a page, which moves the cursor past it.",
)
SUBSCRIPTION_CLOSE = declare(
    "subscription.close", mail.CloseSubscription, Done, Needs.ANYONE, "Forget a subscription."
)
