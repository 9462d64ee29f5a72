"""Typer checks each value with pydantic, whose import takes as long as the rest of a command.

Plain text and an option that was left out need no check, and most commands have nothing else.
"""

from typing import Any

from typer.core import TyperArgument, TyperOption

_check_and_process: Any = TyperOption.process_value


def skip_needless_checks() -> None:
    for kind in (TyperArgument, TyperOption):
        kind.process_value = _process  # type: ignore[method-assign, assignment]


def _process(self: TyperArgument | TyperOption, ctx: Any, value: Any) -> Any:
    wants_text = self.type_descriptor.validation_annotation in (str, str | None)
    is_left_out = value is None and not self.required and self.nargs == 1 and not self.multiple
    if is_left_out or (wants_text and isinstance(value, str)):
        return self.callback(ctx, self, value) if self.callback else value
    return _check_and_process(self, ctx, value)
