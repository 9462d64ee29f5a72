"""A client is named by its name or by its address."""

from treadle_engine.contracts.access import CLIENT_PREFIX
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.store.transaction import Reader
from treadle_engine.threads.access_tables import CLIENTS, ClientRow


def address_of(reference: str) -> str:
    return CLIENT_PREFIX + reference.removeprefix(CLIENT_PREFIX)


def find_client(db: Reader, reference: str) -> ClientRow:
    if client := db.find(CLIENTS, address_of(reference)):
        return client
    message = f"There is no client “{reference.removeprefix(CLIENT_PREFIX)}”."
    raise TreadleError(Code.NOT_FOUND, message)
