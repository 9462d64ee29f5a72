"""All that programs are written against, as JSON that a release can keep."""

import dataclasses
import enum
import inspect
import pkgutil
from importlib import import_module
from typing import Literal, get_args, get_origin

import typer
from pydantic import BaseModel

import treadle_engine
from treadle.cli import COMMAND_MODULES
from treadle.cli.reply import Exit
from treadle_engine import contracts
from treadle_engine.api.openapi import openapi_document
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
    for found in pkgutil.walk_packages(contracts.__path__, f"{contracts.__name__}."):
        names |= _described(found.name, import_module(found.name))
    return names


def _described(path, value):
    if inspect.ismodule(value):
        own = [name for name in dir(value) if _is_own(value, name, getattr(value, name))]
        members = {name: getattr(value, name) for name in getattr(value, "__all__", own)}
    elif inspect.isclass(value):
        members = _members(value)
    else:
        return {path: _signature(value) if inspect.isfunction(value) else None}
    described = {path: _constructor(value) if inspect.isclass(value) else None}
    for name, member in members.items():
        described |= _described(f"{path}.{name}", member)
    return described


def _is_own(module, name, value):
    if name.startswith("_") or inspect.ismodule(value):
        return False
    if inspect.isclass(value) or inspect.isfunction(value):
        return value.__module__ == module.__name__
    return f"\n{name} = " in inspect.getsource(module) or name in inspect.get_annotations(module)


def _members(cls):
    if issubclass(cls, enum.Enum):
        return dict.fromkeys(cls.__members__)
    own = (name for name in vars(cls) if not name.startswith(("_", "model_")))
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
