"""A record is stored without the fields that have their default, so a default is stored data."""

from pathlib import Path
from typing import get_args

from pydantic import BaseModel
from pydantic_core import PydanticUndefined, to_json

from treadle_engine.threads import records

PINNED = Path(__file__).with_name("stored_defaults.txt")


def models_in(annotation):
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
        parts = [field.annotation for field in annotation.model_fields.values()]
    else:
        parts = get_args(annotation)
    for part in parts:
        yield from models_in(part)


def test_no_default_of_a_stored_field_has_changed():
    today = {
        f"{model.__name__}.{name} = {to_json(field.default).decode()}"
        for body in records._FAMILY_OF
        for model in models_in(body)
        for name, field in model.model_fields.items()
        if field.default is not PydanticUndefined
    }
    pinned = set(PINNED.read_text().splitlines())
    assert not pinned - today, "Records that are already stored would now read differently."
    assert not today - pinned, f"Add the new fields to {PINNED.name}."
