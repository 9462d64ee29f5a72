"""Redaction, and fitting text to a reader's bounds."""

import random

import pytest

from treadle_engine.relay.reading.bounds import CUT_MARK, START_MARK, safe_end, safe_text
from treadle_engine.threads.secrets import redact
from treadle_engine.work.clients.credentials import new_secret

BODY = "Qx7" * 21
BEGIN, END = (f"-----{edge} RSA PRIVATE KEY-----" for edge in ("BEGIN", "END"))
ROUTE_KEY = "a route's own key"
SECRETS = [
    ("{}", f"{BEGIN}\n{BODY}\n{BODY}\nQx7=\n{END}"),
    ("{}", f"{BEGIN}\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,7F\n\n{BODY}\nQx7="),
    ('{{"pem": "{}\\n"}}', f"{BEGIN}\\n{BODY}\\nQx7=\\n{END}"),
    ("{}", "ghp_" + BODY),
    ("one\\n{}", "sk-proj-" + BODY * 2),
    ("{}", "AKIA" + "Q7" * 8),
    ("{}", new_secret()),
    ("{}", f"eyJ{BODY}.eyJ{BODY}.{BODY}"),
    ("{}", ROUTE_KEY),
    ("export DB_PASSWORD={}", "swordfish"),
    ("AWS_SECRET_ACCESS_KEY={}", "abc/def+ghi"),
    ("mysql --password={} db", "sword"),
    ('"api_key": "{}",', 'two \\" words'),
    ("secret = '{}'", "open sesame"),
    ("password: {}", "hunter22"),
    ("Authorization: Bearer {}", "abc.DEF-123"),
    ("Authorization: Basic {}", "dXNlcjpwYXNz"),
    ("postgres://app:{}@db/main", "p@ss:word"),
]


@pytest.mark.parametrize(("frame", "secret"), SECRETS, ids=range(len(SECRETS)))
def test_a_whole_secret_goes_and_the_rest_stays(frame, secret):
    def around(middle):
        return f"Before {frame.format(middle)}\nand after."

    assert redact(around(secret), [ROUTE_KEY]) == (around("[redacted]"), True)
    assert redact(around("[redacted]")) == (around("[redacted]"), False)


def test_code_and_prose_about_secrets_stay():
    text = f"""
        token = next_token(); password: str; if token == "name": max_tokens=100000
        PASSWORD=$DB_PASSWORD TOKEN=<yours> secret = load(2) https://host:8080/a@b
        The bearer of bad news says that a key starts with {BEGIN} and so on.
        treadle_engine_has_a_name_that_is_as_long_as_any_token_is
    """
    assert redact(text, ["none"]) == (text, False)


def test_hostile_text_hides_no_secret_after_it():
    """Each of these invites a pattern to start again and again."""
    pieces = [BEGIN, f"{BEGIN} ", "-", "sk-", "://a:", "token:", 'token="', "bearer ", "eyJ"]
    for piece in pieces:
        text, redacted = redact(piece * (100_000 // len(piece)) + "\nİ PASSWORD: 'swordfish'")
        assert redacted and text.endswith("İ PASSWORD: '[redacted]'")


def test_no_cut_leaves_a_piece_of_a_secret():
    chance = random.Random(6)
    telling = [frame.format(secret) for frame, secret in SECRETS if "Qx7" in secret]
    for _ in range(300):
        parts = chance.choices([*telling, "plain words", "é" * 90], k=chance.randint(1, 12))
        text, limit = "\n\n".join(parts), chance.randint(40, 700)
        start, end = safe_text(text, [], limit), safe_end(text, [], limit)
        for safe in (start, end):
            assert len(safe.text) <= limit and not {"Q", "7"} & set(safe.text)
            assert safe.cut == (len(text) > limit)
        assert start.text.endswith(CUT_MARK) == end.text.startswith(START_MARK) == start.cut
