"""Long histories, written straight into the store, since no agent would tell them quickly."""

import json
import sqlite3
import time
from contextlib import closing

from treadle_engine.client.data_folder import default_home
from treadle_engine.contracts.attachments import Attached
from treadle_engine.store.inspection import STORE_FILE
from treadle_engine.threads.items import CHUNK_CHARS


def said(text):
    return "message", {"role": "agent"}, text


def asked(text, attachments=()):
    pointers = [
        each.model_dump(mode="json", include=set(Attached.model_fields)) for each in attachments
    ]
    return "message", {"role": "user", "attachments": pointers}, text


def ran(command, output=""):
    return "tool", {"tool": "command", "command": command, "status": "completed"}, output


def steps(count):
    return [entry for n in range(count) for entry in (said(f"Step {n}."), ran("ls"))]


def write_history(thread, entries):
    """To a thread that has no items yet. The one at position N gets the id `itemN`."""
    items, chunks, now = [], [], time.time()
    for position, (kind, fields, text) in enumerate(entries, 1):
        item = f"item{position}"
        *whole, tail = (text[at : at + CHUNK_CHARS] for at in range(0, len(text) + 1, CHUNK_CHARS))
        content = len(text), json.dumps(fields), tail
        items.append((thread, item, position, 0, kind, None, now, *content))
        chunks += [(thread, item, number, chunk) for number, chunk in enumerate(whole)]
    with closing(sqlite3.connect(default_home() / STORE_FILE, timeout=30)) as store, store:
        store.executemany("INSERT INTO items VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", items)
        store.executemany("INSERT INTO item_chunks VALUES (?, ?, ?, ?)", chunks)
