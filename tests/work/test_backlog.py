from treadle_engine.contracts.events import TextAdded, TurnEnded
from treadle_engine.contracts.host import EventBatch
from treadle_engine.work.backlog import joined


def text(words, item="a", channel="message", replace=False):
    return TextAdded(item=item, channel=channel, text=words, replace=replace)


def test_only_neighbouring_pieces_of_one_text_are_joined():
    apart = [text("3", item="b"), text("4", channel="reasoning"), text("5", replace=True)]
    end = TurnEnded(outcome="succeeded")
    own = [text("1"), text("2"), *apart, text("6"), text("7"), end, text("8")]
    batches = [EventBatch(carrier="x", number=n, events=[each]) for n, each in enumerate(own, 1)]
    other = EventBatch(carrier="y", number=4, events=[text("other")])

    assert joined([batches[0], other, *batches[1:]]) == [
        EventBatch(carrier="x", number=9, events=[text("12"), *apart, text("67"), end, text("8")]),
        other,
    ]
