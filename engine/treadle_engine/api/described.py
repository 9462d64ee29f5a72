"""JSON schemas that say what each field means, from the docstring under it."""

import ast
import inspect
import sys
from functools import cache
from itertools import pairwise

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core.core_schema import ModelSchema

from treadle_engine.contracts.base import Model


class DescribedSchema(GenerateJsonSchema):
    """Pydantic's `use_attribute_docstrings` would read the models' source at every start."""

    def model_schema(self, schema: ModelSchema) -> JsonSchemaValue:
        described = super().model_schema(schema)
        for model in reversed(schema["cls"].__mro__):
            if issubclass(model, Model):
                for name, text in _docstrings(model.__module__).get(model.__name__, {}).items():
                    described["properties"][name]["description"] = text
        return described


@cache
def _docstrings(module: str) -> dict[str, dict[str, str]]:
    """By class, and then by field."""
    statements = ast.parse(inspect.getsource(sys.modules[module])).body
    return {each.name: _of_fields(each) for each in statements if isinstance(each, ast.ClassDef)}


def _of_fields(model: ast.ClassDef) -> dict[str, str]:
    found = {}
    for pair in pairwise(model.body):
        match pair:
            case ast.AnnAssign(target=ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                found[name] = inspect.cleandoc(text)
    return found
