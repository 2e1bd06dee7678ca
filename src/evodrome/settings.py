"""The base of every settings schema, and validation errors in words that users can act on."""

import numbers
import re
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import ErrorDetails

from evodrome.errors import InputError, suggest

# Pass as `json_schema_extra` to mark the few settings that a form shows first.
PRIMARY: dict[str, Any] = {"primary": True}
_COMPOUND_TYPES = "model_type", "dict_type", "tuple_type", "list_type"
_UNION_MEMBER = re.compile(r"constrained-|[a-z-]+\[")  # as pydantic names one in an error's place


class Settings(BaseModel):
    """Immutable, finite and closed to unknown keys. A field's docstring is its help text."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        validate_default=True,
        defer_build=True,
    )


class SettingsError(InputError):
    """Invalid settings. `problems` maps each dotted key to what is wrong with it."""

    def __init__(self, problems: Mapping[str, str]) -> None:
        super().__init__(dict(problems))
        self.problems = dict(problems)

    def __str__(self) -> str:
        return "\n".join(f"{key}: {text}" if key else text for key, text in self.problems.items())


def parse[Model: BaseModel](
    model: type[Model], data: Any, section: str = "", folder: Path | None = None
) -> Model:
    """Validate `data`, naming its keys under `section` in errors.

    Validators find `folder` in their context: file paths are relative to it. Without one the
    data is untrusted, and they must open no file that it names.
    """
    try:
        return model.model_validate(data, context={"folder": folder})
    except ValidationError as error:
        problems: dict[str, str] = {}
        for item in error.errors()[:10]:
            parts = [part for part in map(str, item["loc"]) if not _UNION_MEMBER.match(part)]
            key = ".".join(filter(None, (section, *parts)))
            # Of a union's complaints, the one from the member of the right type says most.
            if key not in problems or not item["type"].endswith(("_type", "_parsing")):
                problems[key] = _explain(model, item)
        raise SettingsError(problems) from None


def whole_number(name: str, value: Any, low: int, high: int) -> int:
    """An argument that no schema checks, such as 5, 1e3 or one of NumPy's."""
    is_number = isinstance(value, numbers.Real)
    if is_number and low <= value <= high and not value % 1:
        return int(value)
    raise InputError(f"{name}: expected {low:,} to {high:,}, a whole number, got {value!r:.60}.")


def _keys_at(model: type[BaseModel], place: tuple[int | str, ...]) -> list[str]:
    models = [model]
    for key in place:
        fields = [m.model_fields[str(key)] for m in models if key in m.model_fields]
        models = [m for field in fields for m in _models_in(field.annotation)] or models
    return [name for m in models for name in m.model_fields]


def _explain(model: type[BaseModel], item: ErrorDetails) -> str:
    place, got = item["loc"], f"but got {item['input']!r:.60}."
    if item["type"] == "extra_forbidden":
        return f"no such setting. {suggest(str(place[-1]), _keys_at(model, place[:-1]))}"
    if item["type"] in _COMPOUND_TYPES and (fault := _syntax_fault(item["input"])):
        return fault
    if item["type"] == "model_type":
        return f"should be a table with keys from {', '.join(_keys_at(model, place))}, {got}"
    if item["type"] == "dict_type":
        return f"should be a table, {got}"
    if item["type"] == "too_long":
        return f"should have at most {item['ctx']['max_length']:,} items, {got}"
    if item["type"] == "tuple_type":
        return f"should be a list in square brackets, as in [8, 4], {got}"
    if item["type"] == "value_error":
        return str(item["ctx"]["error"])
    if item["type"] == "missing":
        return "is required."
    return f"{item['msg'].removeprefix('Input ')}, {got}"


def _syntax_fault(given: Any) -> str | None:
    """What is wrong with a text that was meant as a list or a table, and is no TOML."""
    if not isinstance(given, str) or not given.startswith(("[", "{")):
        return None
    try:
        tomllib.loads(f"v={given}")
    except RecursionError:
        return "is nested too deeply."
    except ValueError as error:
        place = "at its end, where something is left open"
        if at := re.search(r"line (\d+), column (\d+)\)$", str(error)):
            line, column = f"v={given}".split("\n")[int(at[1]) - 1], int(at[2]) - 1
            word = re.search(r"[^][{},=\s]*$", line[:column])  # the one that the fault is in
            place = f"from {line[word.start() if word else column :]!r:.30} on"
        return (
            f"cannot be read {place}. Write numbers as in 0.2, put text in quotes, and part items "
            'by commas, as in [8, 4] or {kind = "normal", rate = 0.2}.'
        )
    return None


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _models_in(argument)
