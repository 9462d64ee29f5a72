"""All that programs are written against, as JSON that a release can keep."""

import dataclasses
import enum
import inspect
from importlib import import_module
from typing import Literal, get_args, get_origin

import typer
from pydantic import BaseModel

import treadle_engine
from treadle.cli import COMMAND_MODULES
from treadle.cli.reply import Exit
from treadle_engine.api.openapi import openapi_document
from treadle_engine.contracts import operations
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.operation import Connection, Operation
from treadle_engine.host.tools.specs import tool_specs


def commands():
    app = typer.Typer()
    for module in dict.fromkeys(COMMAND_MODULES.values()):
        app.add_typer(import_module(f"treadle.cli.commands.{module}").app)
    return {
        "commands": dict(_leaves(typer.main.get_group(app), "treadle")),
        "exit_codes": {code.name.lower(): code.value for code in Exit},
    }


def _leaves(command, path):
    if not hasattr(command, "commands"):
        options = [each for each in command.params if each.param_type_name == "option"]
        arguments = [_parameter(each) for each in command.params if each not in options]
        flags = {flag: each for each in options for flag in each.opts + each.secondary_opts}
        yield (
            path,
            {"arguments": arguments, "options": {k: _parameter(v) for k, v in flags.items()}},
        )
        return
    for name, inner in command.commands.items():
        # An older engine runs `link` over SSH, and must hear that the versions differ.
        if name == "link" or not inner.hidden:
            yield from _leaves(inner, f"{path} {name}")


def _parameter(parameter):
    described = {
        "required": parameter.required,
        "takes_value": not getattr(parameter, "is_flag", False),
        "repeats": bool(parameter.multiple or parameter.nargs == -1),
    }
    if choices := _choices(parameter.type_descriptor.annotation):
        described["choices"] = choices
    return described


def _choices(annotation):
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    if isinstance(annotation, enum.EnumType):
        return [member.value for member in annotation]
    return [choice for inner in get_args(annotation) for choice in _choices(inner)]


def tools():
    return {spec["name"]: spec["inputSchema"] for spec in tool_specs()}


def python():
    """Each public name, with the parameters of whatever can be called."""
    names = {}
    for name in treadle_engine.__all__:
        names |= _described(f"treadle_engine.{name}", getattr(treadle_engine, name))
    held = {Code, TreadleError, Connection}
    for name, operation in vars(operations).items():
        if isinstance(operation, Operation):
            names[f"{operations.__name__}.{name}"] = None
            _gather_models((operation.request, operation.reply), held)
    for each in sorted(held, key=str):
        if each.__name__.isidentifier():
            names |= _described(f"{each.__module__}.{each.__name__}", each)
    return names


def _gather_models(hints, found):
    for hint in hints:
        if not (inspect.isclass(hint) and issubclass(hint, BaseModel | enum.Enum)):
            _gather_models(get_args(hint), found)
        elif hint not in found:
            found.add(hint)
            if issubclass(hint, BaseModel):
                _gather_models([hint.__pydantic_generic_metadata__["origin"]], found)
                _gather_models([field.annotation for field in hint.model_fields.values()], found)


def _described(path, value):
    if not inspect.isclass(value):
        return {path: _signature(value) if inspect.isfunction(value) else None}
    described = {path: _constructor(value)}
    for name, member in _members(value).items():
        described |= _described(f"{path}.{name}", member)
    return described


def _members(cls):
    if issubclass(cls, BaseModel):
        return {}
    if issubclass(cls, enum.Enum):
        return dict.fromkeys(cls.__members__)
    own = (name for name in vars(cls) if not name.startswith("_"))
    methods = {name: getattr(cls, name, None) for name in own}
    return {name: each if inspect.isfunction(each) else None for name, each in methods.items()}


def _constructor(cls):
    if issubclass(cls, BaseModel):
        fields = cls.model_fields.items()
        return ["*", *(name + ("" if field.is_required() else "=") for name, field in fields)]
    takes_fields = dataclasses.is_dataclass(cls) or issubclass(cls, tuple)
    return _signature(cls) if takes_fields or "__init__" in vars(cls) else None


def _signature(function):
    """As `["home", "*", "exit_when_idle="]`: those after `*` are by name, and `=` is optional."""
    words = []
    for parameter in inspect.signature(function).parameters.values():
        if parameter.kind is parameter.KEYWORD_ONLY and "*" not in words:
            words.append("*")
        gathers = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        optional = gathers or parameter.default is not parameter.empty
        words.append(parameter.name + ("=" if optional else ""))
    return words


SURFACES = {"openapi": openapi_document, "commands": commands, "tools": tools, "python": python}
