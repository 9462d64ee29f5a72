"""Finds what looks like a key or a password, and takes it out.

No pattern may scan the same stretch from many starts, since agents and web pages write the text.
"""

import re
from collections.abc import Iterable, Iterator

_SHAPES = {
    "a private key": r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY( BLOCK)?-----\s*[\w+/=]{16}",
    "an AWS access key": r"(AKIA|ASIA)(?![A-Z0-9]{9}EXAMPLE)[A-Z0-9]{16}\b",
    "a GitHub token": r"gh[pousr]_[A-Za-z0-9]{36}|github_pat_\w{40}",
    "a GitLab token": r"glpat-[\w-]{20}",
    "a Google API key": r"AIza[\w-]{35}",
    "a Slack token": r"xox[abprs]-\d{6,20}-[\w-]{10}",
    "a Stripe key": r"[sr]k_live_[A-Za-z0-9]{20}",
    "an npm token": r"npm_[A-Za-z0-9]{36}",
    "a PyPI token": r"pypi-AgE[\w-]{40}",
    # A digit and a capital tell a key from a long name such as a CSS class.
    "an API key": r"sk-(?=[\w-]{0,60}\d)(?=[\w-]{0,60}[A-Z])[\w-]{32}",
}
_WORD_START = r"(?<![\w-])"
# A shorter key, such as a local server's "none", would match ordinary words.
_SHORTEST_KEY = 12

REDACTED = "[redacted]"

_KEY_EDGE = r"-----{} [A-Z ]{{0,20}}PRIVATE KEY(?: BLOCK)?-----"
_GAP = r"(?:\s|\\[rn])*+"
_NAME = "(?:password|passwd|passphrase|secret|token|api[_-]?key|access[_-]?key|private[_-]?key)"
_SET_TO = r"""["']?[ \t]{0,3}[:=][ \t]{0,3}"""
# What starts so is a variable or a placeholder.
_LITERAL = r"(?![$<{*=]|\[redacted\])"
_WORD = r"""[^\s"'`]"""
# Taking out too much costs a reader little, so these go further than what holds a message back.
# The secret is the group that matched. Each starts with plain letters, which are found quickly.
_AS_WRITTEN = [
    rf"({_KEY_EDGE.format('BEGIN')}(?:"
    rf"(?:[^-]|-(?!----))*+{_KEY_EDGE.format('END')}"
    rf"|(?:{_GAP}(?:Proc-Type|DEK-Info): \S++)*+(?:{_GAP}[\w+/=]{{16,}}+)++"
    r"(?:\r?\n[\w+/=]++(?![^\r\n]))?))",
    *(rf"((?:{shape})[\w-]*+)" for shape in _SHAPES.values()),
    r"(treadle_(?=[\w-]{0,42}[A-Z])[\w-]{43,}+)",
    r"(eyJ[\w-]{8,400}+\.eyJ[\w-]{8,}+\.?[\w-]*+)",
    rf"://[^\s/:@]*+:{_LITERAL}([^\s/]+)@",
    rf"{_NAME.upper()}={_LITERAL}({_WORD}++)",
]
_IN_LOWER_CASE = [
    r"bearer[ \t]{1,3}(?=[\w.~+/-]{0,60}\d|[\w.~+/-]{24})([\w.~+/=-]{8,}+)",
    rf"authorization{_SET_TO}[\"']?(?:basic|token) ([\w+/=-]{{8,}}+)",
    rf"passw(?:or)?d={_LITERAL}({_WORD}++)",
    rf"{_NAME}{_SET_TO}(?:"
    rf'"{_LITERAL}((?:[^"\\\n]|\\.){{4,}}+)"'
    rf"|'{_LITERAL}([^'\n]{{4,}}+)'"
    # A digit tells a value from code such as `token = next_token`.
    rf"|{_LITERAL}(?=[^\s(\[]{{0,60}}\d)({_WORD}{{6,}}+))",
]


def find_secret(text: str, known_keys: Iterable[str] = ()) -> tuple[str, int] | None:
    """What kind of secret the text holds, and on which line."""
    starts = {}
    for key in known_keys:
        if len(key) >= _SHORTEST_KEY and key in text:
            starts["the key of a route"] = text.index(key)
    for kind, shape in _SHAPES.items():
        # A pattern that starts with plain letters is found many times as fast.
        first = re.search(shape, text)
        if first and (match := re.compile(f"{_WORD_START}(?:{shape})").search(text, first.start())):
            starts[kind] = match.start()
    if not starts:
        return None
    kind = min(starts, key=starts.__getitem__)
    return kind, text.count("\n", 0, starts[kind]) + 1


def redact(
    text: str, known_keys: Iterable[str] = (), *, start: int = 0, end: int | None = None
) -> tuple[str, bool]:
    """The text without its secrets, and whether it held any.

    What lies before `start` or after `end` serves only to know a secret that crosses them.
    """
    end = len(text) if end is None else end
    parts: list[str] = []
    kept_from = start
    for first, last in sorted(_spans(text, known_keys)):
        if first < end and last > kept_from:
            if first >= kept_from or not parts:
                parts += text[kept_from:first], REDACTED
            kept_from = last
    return "".join([*parts, text[kept_from:end]]), bool(parts)


def _spans(text: str, known_keys: Iterable[str]) -> Iterator[tuple[int, int]]:
    for key in known_keys:
        if len(key) >= _SHORTEST_KEY:
            yield from (match.span() for match in re.finditer(re.escape(key), text))
    # Of ASCII alone, since the lower case of some other letters is longer.
    lowered = text.encode(errors="surrogatepass").lower().decode(errors="surrogatepass")
    for patterns, searched in ((_AS_WRITTEN, text), (_IN_LOWER_CASE, lowered)):
        for pattern in patterns:
            yield from (
                match.span(match.lastindex or 0) for match in re.finditer(pattern, searched)
            )
