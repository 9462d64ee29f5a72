"""What a program written against a release would trip over. Additions break nothing."""

from itertools import takewhile

UPPER_BOUNDS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems")
LOWER_BOUNDS = ("minimum", "exclusiveMinimum", "minLength", "minItems")


def in_openapi(old, new):
    requests, replies = (Schemas(old, new, is_request) for is_request in (True, False))
    for path, methods in old["paths"].items():
        for method, before in methods.items():
            now = new["paths"].get(path, {}).get(method)
            if now is None:
                yield f"{path} is gone"
                continue
            if before.get("x-needs") != now.get("x-needs"):
                yield f"{path} needs another grant"
            if "requestBody" in before:
                yield from requests.compare(path, *(_body(x["requestBody"]) for x in (before, now)))
            for status in before["responses"].keys() - {"default"}:
                bodies = (_body(each["responses"][status]) for each in (before, now))
                yield from replies.compare(f"{path} reply", *bodies)


def _body(described):
    return described["content"]["application/json"]["schema"]


def in_tools(old, new):
    for name, before in old.items():
        if name in new:
            yield from Schemas(old, new, is_request=True).compare(name, before, new[name])
        else:
            yield f"{name} is gone"


class Schemas:
    """A request may come to take more. A reply may gain fields, kinds and values, but not null."""

    def __init__(self, old_document, new_document, is_request):
        self.documents = old_document, new_document
        self.is_request = is_request
        self.under_way = set()

    def compare(self, where, old, new):
        references = old.get("$ref"), new.get("$ref")
        if all(references) and references in self.under_way:
            return []
        self.under_way.add(references)
        before, now = map(_branches, (old, new), self.documents)
        breaks = []
        for branch in before:
            alike = [each for each in now if _kind(each) == _kind(branch) or not _kind(each)[0]]
            if alike:
                breaks += min((list(self._alike(where, branch, x)) for x in alike), key=len)
            elif self.is_request or branch.get("type") != "null":
                breaks.append(f"{where} can no longer be {' '.join(map(str, _kind(branch)))}")
        if not self.is_request and _is_nullable(now) and not _is_nullable(before):
            breaks.append(f"{where} may now be null")
        self.under_way.discard(references)
        return breaks

    def _alike(self, where, old, new):
        values, values_now = _values(old), _values(new)
        if values_now is not None and (values is None or not values <= values_now):
            yield f"{where} has lost values"
        fields, fields_now = old.get("properties", {}), new.get("properties", {})
        for name, field in fields.items():
            if name in fields_now:
                yield from self.compare(f"{where}.{name}", field, fields_now[name])
            else:
                yield f"{where}.{name} is gone"
        for inner in ("items", "additionalProperties"):
            if isinstance(old.get(inner), dict) and isinstance(new.get(inner), dict):
                yield from self.compare(f"{where}[]", old[inner], new[inner])
        if self.is_request:
            yield from _narrowed(where, old, new)


def _narrowed(where, old, new):
    for name in sorted(set(new.get("required", ())) - set(old.get("required", ()))):
        yield f"{where}.{name} is now required"
    for bound in UPPER_BOUNDS:
        if bound in new and new[bound] < old.get(bound, float("inf")):
            yield f"{where} has a lower {bound}"
    for bound in LOWER_BOUNDS:
        if bound in new and new[bound] > old.get(bound, float("-inf")):
            yield f"{where} has a higher {bound}"
    if new.get("pattern") not in (None, old.get("pattern")):
        yield f"{where} has another pattern"


def _branches(schema, document):
    if "$ref" in schema:
        name = schema["$ref"].rpartition("/")[2]
        return _branches(document["components"]["schemas"][name], document)
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        return [branch for choice in choices for branch in _branches(choice, document)]
    return [schema]


def _kind(schema):
    """Its type, and for a member of a tagged union, its tag."""
    fields = schema.get("properties", {})
    tags = [fields[name]["const"] for name in ("kind", "type") if "const" in fields.get(name, {})]
    return schema.get("type"), *tags


def _values(schema):
    if "const" in schema:
        return {schema["const"]}
    return set(schema["enum"]) if "enum" in schema else None


def _is_nullable(branches):
    return any(branch.get("type") == "null" for branch in branches)


def in_commands(old, new):
    for name, code in old["exit_codes"].items():
        if new["exit_codes"].get(name) != code:
            yield f"the exit code for {name} has changed"
    for path, before in old["commands"].items():
        if path not in new["commands"]:
            yield f"{path} is gone"
            continue
        taken, taken_now = _parameters(before), _parameters(new["commands"][path])
        for name in taken | taken_now:
            if problem := _parameter_problem(taken.get(name), taken_now.get(name)):
                yield f"{path}: {name} {problem}"


def _parameters(command):
    by_place = {f"argument {place}": each for place, each in enumerate(command["arguments"], 1)}
    return by_place | command["options"]


def _parameter_problem(old, new):
    if new is None:
        return "is gone"
    if new["required"] and not (old and old["required"]):
        return "is now required"
    if old is None:
        return None
    if old["takes_value"] != new["takes_value"] or old["repeats"] > new["repeats"]:
        return "takes other values"
    if "choices" in new and not set(old.get("choices", ["anything"])) <= set(new["choices"]):
        return "has lost choices"
    return None


def in_python(old, new):
    for name, before in old.items():
        if name not in new:
            yield f"{name} is gone"
        elif before is not None and not _still_takes(before, new[name] or []):
            yield f"{name} takes {new[name]}, and took {before}"


def _still_takes(old, new):
    placed, placed_now = (
        [word.rstrip("=") for word in takewhile(lambda word: word != "*", words)]
        for words in (old, new)
    )
    names, names_now = ({word.rstrip("=") for word in words} - {"*"} for words in (old, new))
    required, required_now = (
        {w for w in words if not w.endswith(("=", "*"))} for words in (old, new)
    )
    return placed == placed_now[: len(placed)] and names <= names_now and required_now <= required


def in_reply(where, old, new):
    """Between what a release answered and what is answered now, from the same store."""
    if isinstance(old, dict) and isinstance(new, dict):
        for name, value in old.items():
            yield from in_reply(f"{where}.{name}", value, new.get(name, "<nothing>"))
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for place, pair in enumerate(zip(old, new, strict=True)):
            yield from in_reply(f"{where}[{place}]", *pair)
    elif old != new:
        yield f"{where} was {old!r:.200} and is {new!r:.200}"


IN_SURFACE = {
    "openapi": in_openapi,
    "commands": in_commands,
    "tools": in_tools,
    "python": in_python,
}
