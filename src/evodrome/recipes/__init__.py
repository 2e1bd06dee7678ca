"""The experiments that ship with Evodrome, as TOML files beside this one."""

import tomllib
from pathlib import Path

from evodrome.errors import InputError, suggest

_FOLDER = Path(__file__).parent


def recipe_names() -> list[str]:
    return sorted(path.stem for path in _FOLDER.glob("*.toml"))


def recipe_text(name: str) -> str:
    if name not in (names := recipe_names()):
        raise InputError(f"There is no recipe named {name!r}. {suggest(name, names)}")
    return (_FOLDER / f"{name}.toml").read_text(encoding="utf-8")


def recipe_descriptions() -> dict[str, str]:
    return {name: tomllib.loads(recipe_text(name))["description"] for name in recipe_names()}
