"""The endpoint file, which tells clients where a data folder's engine listens.

A killed engine leaves its file behind, and its pid and port may pass to other programs. So the
file is only a hint: whatever listens there must prove that it knows the token before it is sent
the token or a request. Asking takes no lock, so it never gets in the way of a starting engine.
"""

import hmac
import json
import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from treadle_engine.contracts.errors import Code, TreadleError

ENDPOINT_FILE = "endpoint.json"
PROOF_ROUTE = "/proof"
# A program that took over the port may never reply, so the first question is a short one.
PROBE_SECONDS = 1
# How long an engine may take to start, or be too busy to answer.
PATIENCE_SECONDS = 30

# A client's secret, or the token of one of its instances.
TOKEN_VARIABLE = "TREADLE_TOKEN"
# An agent's token. Some agents hide any variable named like a token from the commands they run.
AGENT_VARIABLE = "TREADLE_AGENT_PASS"


class Endpoint(NamedTuple):
    pid: int
    url: str
    token: str

    @property
    def authorization(self) -> dict[str, str]:
        """As the agent or client that the environment names, else as the user.

        A variable that is set but empty is a script's mistake, and must not make it the user.
        """
        token = os.environ.get(AGENT_VARIABLE, os.environ.get(TOKEN_VARIABLE, self.token))
        return {"Authorization": f"Bearer {quote(os.fsencode(token.strip()))}"}

    def proof(self, nonce: str) -> bytes:
        return hmac.new(self.token.encode(), nonce.encode(), "sha256").hexdigest().encode()

    def challenge(self) -> tuple[str, bytes]:
        """A path to get, and the body with which only this engine can reply."""
        nonce = os.urandom(16).hex()
        return f"{PROOF_ROUTE}?nonce={nonce}", self.proof(nonce)


def read_endpoint(home: Path) -> Endpoint | None:
    try:
        fields = json.loads((home / ENDPOINT_FILE).read_bytes())
        return Endpoint(int(fields["pid"]), str(fields["url"]), str(fields["token"]))
    except (OSError, ValueError, KeyError, TypeError):
        return None


def write_endpoint(home: Path, endpoint: Endpoint) -> None:
    """Only the engine that holds the folder's lock may call this."""
    draft = home / f"{ENDPOINT_FILE}.new"
    draft.unlink(missing_ok=True)
    draft.touch(mode=0o600, exist_ok=False)
    draft.write_text(json.dumps(endpoint._asdict()), encoding="utf-8")
    draft.replace(home / ENDPOINT_FILE)


def remove_endpoint(home: Path) -> None:
    with suppress(OSError):
        (home / ENDPOINT_FILE).unlink()


def engine_lost() -> TreadleError:
    return TreadleError(
        Code.ENGINE_UNAVAILABLE,
        "The engine has stopped or does not answer. What it had accepted is kept, and the next "
        "start shows how things stand.",
    )


def engine_silent(home: Path, seconds: float) -> TreadleError:
    return TreadleError(
        Code.ENGINE_UNAVAILABLE,
        f"No engine answered for {home} within {seconds:g} seconds. If another Treadle is "
        "using that data folder and has hung, end it and try again.",
    )
