"""YAML files that people write, checked against a schema, with errors that name the file and the field."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from robot_ql.errors import InputError, suggest
from robot_ql.files import read_text

MAX_BYTES = 2_000_000
MAX_DEPTH = 20
MAX_VALUES = 500_000
IN_METRES = "Lengths are in metres: divide millimetres by 1000, and centimetres by 100."
_MOST_PROBLEMS_LISTED = 5
_DECIMAL_POINT = "Write bare numbers, with a decimal point and not a comma: 0.8."
_LENGTHS = ("diameter", "wheel_radius", "track", "pickup_radius", "max_range", "x", "y", "resolution")
_EMPTY = ("", "~", "null")

# The base loaders leave every scalar as text, so a room called `No` or `007` keeps its name.
_TextLoader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


class Section(BaseModel):
    """A mapping in a user's file: frozen, finite, and with no unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        fields = {}
        for key, value in given.items():
            name = str(key).lower()
            if name.isdigit() and value == "":
                raise ValueError(f"a number is cut in two at ',{key}'. {_DECIMAL_POINT}")
            if name not in cls.model_fields:
                raise ValueError(f"unknown key '{key}'. {suggest(name, cls.model_fields)}")
            if name in fields:
                raise ValueError(f"'{name}' is listed twice. Remove one.")
            if value in _EMPTY and cls.model_fields[name].annotation in (float, int):
                raise ValueError(f"'{name}' has no value. Give a number, or remove the key.")
            fields[name] = value
        # A key whose entries are all commented out is as good as absent.
        return {name: value for name, value in fields.items() if value not in _EMPTY}


Schema = TypeVar("Schema", bound=BaseModel)


def read_yaml(path: Path) -> dict[str, Any]:
    """The file's top-level mapping, with every scalar as text."""
    return parse_yaml(read_text(path, MAX_BYTES), path)


def parse_yaml(text: str, path: Path) -> dict[str, Any]:
    """The same from text, for which `path` is the name in errors."""
    if len(text) > MAX_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_BYTES / 1e6:g} MB.")
    # Text that was pasted from a web page is often indented with non-breaking spaces.
    text = text.replace("\N{NO-BREAK SPACE}", " ")
    try:
        _check_structure(text, path)
        documents = [each for each in yaml.load_all(text, _TextLoader) if each]
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line if error.problem_mark else 0
        tabbed = "\t" in "".join(text.split("\n")[line : line + 1])
        remedy = "Indent with spaces, not tabs." if tabbed else "Check the indentation, brackets and colons."
        raise InputError(f"{path}, line {line + 1}: not valid YAML: {error.problem}. {remedy}") from None
    except yaml.YAMLError:
        raise InputError(f"{path}: not YAML text. Save it as plain text with the encoding UTF-8.") from None
    if len(documents) != 1 or not isinstance(documents[0], dict):
        raise InputError(f"{path}: expected one YAML document made of `key: value` lines.")
    return documents[0]


def validate(schema: type[Schema], fields: Any, source: str | Path) -> Schema:
    """`fields` as `schema`, or an error that lists what is wrong with them."""
    try:
        return schema.model_validate(fields)
    except ValidationError as error:
        raise as_input_error(error, source) from None


def as_input_error(error: ValidationError, source: str | Path) -> InputError:
    problems = [_describe(problem) for problem in error.errors()[:_MOST_PROBLEMS_LISTED]]
    return InputError("\n".join(f"{source}: {problem}" for problem in problems))


def _describe(problem: Mapping[str, Any]) -> str:
    field = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in problem["loc"])
    given = problem["input"]
    if problem["type"] == "missing":
        message = "is missing. Add it."
    elif problem["type"] == "too_long" and problem["ctx"]["max_length"] > 8:
        message = f"has more than the limit of {problem['ctx']['max_length']:,} entries."
    elif problem["type"] == "value_error":
        message = str(problem["ctx"]["error"])
    else:
        expected = {"model_type": "a mapping such as {key: value}", "tuple_type": "a list such as [1, 2]"}
        wanted = expected.get(problem["type"])
        message = f"should be {wanted}" if wanted else problem["msg"].removeprefix("Input ")
        message += f" (found '{given[:40]}')." if isinstance(given, str) else "."
        if problem["type"] in ("float_parsing", "too_long"):
            message = f"{message.replace(' after validation', '')} {_DECIMAL_POINT}"
        elif problem["type"] == "less_than_equal" and problem["loc"][-1] in _LENGTHS:
            message = f"{message} {IN_METRES}"
    return f"{field.lstrip('.')}: {message}" if field else message


def _check_structure(text: str, path: Path) -> None:
    """Refuse repeated keys, which YAML would drop silently, and files that nest or expand without bound."""
    keys_seen: list[set[str] | None] = []
    entries: list[int] = []
    opened: list[tuple[str | None, int]] = []
    anchor_sizes: dict[str | None, int] = {}
    values = 0
    for event in yaml.parse(text, _TextLoader):
        if isinstance(event, yaml.CollectionEndEvent):
            anchor, values_before = opened.pop()
            anchor_sizes[anchor] = values - values_before
            del keys_seen[-1], entries[-1]
        if not isinstance(event, yaml.NodeEvent):
            continue
        where = f"{path}, line {event.start_mark.line + 1 if event.start_mark else 1}"
        values += 1 + (anchor_sizes.get(event.anchor, 0) if isinstance(event, yaml.AliasEvent) else 0)
        if entries:
            keys = keys_seen[-1]
            if keys is not None and entries[-1] % 2 == 0 and isinstance(event, yaml.ScalarEvent):
                if event.value in keys:
                    raise InputError(f"{where}: '{event.value}' is listed twice. Rename or remove one.")
                keys.add(event.value)
            entries[-1] += 1
        if isinstance(event, yaml.CollectionStartEvent):
            keys_seen.append(set() if isinstance(event, yaml.MappingStartEvent) else None)
            entries.append(0)
            opened.append((event.anchor, values))
        if len(entries) > MAX_DEPTH or values > MAX_VALUES:
            raise InputError(f"{where}: past the limit of {MAX_DEPTH} levels or {MAX_VALUES:,} values.")
