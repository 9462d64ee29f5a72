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
_SECRETS = {kind: re.compile(rf"(?<![\w-])(?:{shape})") for kind, shape in _SHAPES.items()}
# A shorter key, such as a local server's "none", would match ordinary words.
_SHORTEST_KEY = 12

REDACTED = "[redacted]"

_KEY_EDGE = r"-----{} [A-Z ]{{0,20}}PRIVATE KEY(?: BLOCK)?-----"
_GAP = r"(?:\s|\\[rn])*+"
_STARTS_WORD = r"(?:(?<![\w-])|(?<=\\n))"
_NAME = r"(?:password|passwd|passphrase|secret|token|(?:api|access|secret|private)[_-]?key)"
_SET_TO = r"""["']?[ \t]{0,3}[:=][ \t]{0,3}"""
# What starts so is a variable or a placeholder.
_LITERAL = r"(?![$<{*=]|\[redacted\])"
# Taking out too much costs a reader little, so these go further than what holds a message back.
_TO_REDACT = [
    re.compile(pattern)
    for pattern in (
        rf"(?P<secret>{_KEY_EDGE.format('BEGIN')}(?:"
        rf"(?:[^-]|-(?!----))*+{_KEY_EDGE.format('END')}"
        rf"|(?:{_GAP}(?:Proc-Type|DEK-Info): \S++)*+(?:{_GAP}[\w+/=]{{16,}}+)++"
        r"(?:\r?\n[\w+/=]++(?![^\r\n]))?))",
        rf"{_STARTS_WORD}(?P<secret>(?:{'|'.join(_SHAPES.values())})[\w-]*+)",
        rf"{_STARTS_WORD}(?P<secret>treadle_(?=[\w-]{{0,42}}[A-Z])[\w-]{{43,}}+)",
        rf"{_STARTS_WORD}(?P<secret>eyJ[\w-]{{8,}}+\.eyJ[\w-]{{8,}}+\.[\w-]*+)",
        r"(?i)\bbearer[ \t]{1,3}(?=[\w.~+/-]{0,60}\d|[\w.~+/-]{24})(?P<secret>[\w.~+/=-]{8,}+)",
        rf"(?i)\bauthorization{_SET_TO}[\"']?(?:basic|token) (?P<secret>[\w+/=-]{{8,}}+)",
        rf"://[^\s/:@]*+:{_LITERAL}(?P<secret>[^\s/]+)@",
        rf"(?:{_NAME.upper()}|(?i:password|passwd))={_LITERAL}(?P<secret>[^\s\"'`]++)",
        rf"""(?i){_NAME}{_SET_TO}"{_LITERAL}(?P<secret>(?:[^"\\\n]|\\.){{4,}}+)["]""",
        rf"""(?i){_NAME}{_SET_TO}'{_LITERAL}(?P<secret>[^'\n]{{4,}}+)[']""",
        # A digit tells a value from code such as `token = next_token`.
        rf"(?i){_NAME}{_SET_TO}{_LITERAL}(?=[^\s(\[]{{0,60}}\d)(?P<secret>[^\s\"'`]{{6,}}+)",
    )
]


def find_secret(text: str, known_keys: Iterable[str] = ()) -> tuple[str, int] | None:
    """What kind of secret the text holds, and on which line."""
    starts = {}
    for key in known_keys:
        if len(key) >= _SHORTEST_KEY and key in text:
            starts["the key of a route"] = text.index(key)
    for kind, pattern in _SECRETS.items():
        if match := pattern.search(text):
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
    for pattern in _TO_REDACT:
        yield from (match.span("secret") for match in pattern.finditer(text))
