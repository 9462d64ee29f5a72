"""Typer checks each value with pydantic, whose import takes as long as the rest of a command.

Plain text and an option that was left out need no check, and most commands have nothing else.
"""

from functools import partial
from typing import Any


def skip_needless_checks(command: Any) -> None:
    for subcommand in getattr(command, "commands", {}).values():
        skip_needless_checks(subcommand)
    for parameter in command.params:
        if parameter.callback is None and parameter.nargs == 1 and not parameter.multiple:
            parameter.process_value = partial(_value_of, parameter)


def _value_of(parameter: Any, context: Any, value: Any) -> Any:
    if value is None and not parameter.required:
        return None
    is_text = parameter.type_descriptor.validation_annotation in (str, str | None)
    if is_text and isinstance(value, str):
        return value
    return type(parameter).process_value(parameter, context, value)
