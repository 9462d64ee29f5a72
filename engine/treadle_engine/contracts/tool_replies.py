"""What the four tools give back."""

from treadle_engine.contracts.base import Model
from treadle_engine.contracts.relay_models import ThreadDeliveryReceiptV1


class ThreadSendReply(Model):
    receipt: ThreadDeliveryReceiptV1 | None
    """None for a reply to a note."""
    next: str
    """What happens now, in a sentence."""


class ThreadReadReply(Model):
    pass


class ThreadStatusReply(Model):
    pass
