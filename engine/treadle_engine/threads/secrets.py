"""Finds what looks like a key or a password, by the shapes that their issuers publish."""

import re
from collections.abc import Iterable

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
