"""The base of every settings schema, and validation errors in words that users can act on."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import ErrorDetails

from evodrome.errors import InputError, suggest

# Pass as `json_schema_extra` to mark the few settings that a form shows first.
PRIMARY: dict[str, Any] = {"primary": True}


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


Model = TypeVar("Model", bound=BaseModel)


def parse(model: type[Model], data: Any, section: str = "", folder: Path | None = None) -> Model:
    """Validate `data`, naming its keys under `section` in errors.

    Validators find `folder` in their context: file paths are relative to it. Without one the
    data is untrusted, and they must open no file that it names.
    """
    try:
        return model.model_validate(data, context={"folder": folder})
    except ValidationError as error:
        problems = {
            ".".join(filter(None, (section, *map(str, item["loc"])))): _explain(model, item)
            for item in error.errors()[:10]
        }
        raise SettingsError(problems) from None


def _explain(model: type[BaseModel], item: ErrorDetails) -> str:
    if item["type"] == "extra_forbidden":
        models = [model]
        for key in item["loc"][:-1]:
            fields = [m.model_fields[str(key)] for m in models if key in m.model_fields]
            models = [m for field in fields for m in _models_in(field.annotation)] or models
        known = [name for m in models for name in m.model_fields]
        return f"no such setting. {suggest(str(item['loc'][-1]), known)}"
    if item["type"] == "value_error":
        return str(item["ctx"]["error"])
    if item["type"] == "missing":
        return "is required."
    return f"{item['msg'].removeprefix('Input ')}, but got {item['input']!r:.60}."


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _models_in(argument)
