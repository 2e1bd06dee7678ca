"""Champions to play against, as data that travels with an experiment and with its champion."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from pydantic import Field

from evodrome.errors import InputError
from evodrome.files import MEGABYTE, read_text, user_path
from evodrome.policies.interface import Actions, Interface
from evodrome.settings import Settings, parse

MAX_OPPONENTS = 256
MAX_BYTES = 32 * MEGABYTE  # of all of them, which leaves half of a champion file to its own genome


class OpponentRecord(Settings):
    """As much of a champion as it needs to play."""

    name: str = Field(max_length=1000)
    inputs: tuple[str, ...]
    actions: Actions
    offset: tuple[float, ...] = ()
    scale: tuple[float, ...] = ()
    network: dict[str, Any]
    genome: dict[str, Any]

    @classmethod
    def of(
        cls, name: str, interface: Interface, network: Mapping[str, Any], genome: Mapping[str, Any]
    ) -> Self:
        signals = {key: getattr(interface, key) for key in ("actions", "offset", "scale")}
        genes = {"network": network, "genome": genome}
        return parse(cls, {"name": name[-1000:], "inputs": [*interface.inputs], **signals, **genes})

    def as_file(self) -> OpponentFile:
        stem = re.sub(r"[^A-Za-z0-9_]+", "-", self.name.removesuffix(".json")).strip("-")[-60:]
        return OpponentFile(name=f"opponent-{stem}.json", text=self.model_dump_json())


class OpponentFile(Settings):
    """An `OpponentRecord` as a file, which a run keeps beside its experiment."""

    name: str = Field(pattern=r"^opponent-[A-Za-z0-9_-]{0,60}\.json$")
    text: str = Field(repr=False)

    def record(self) -> OpponentRecord:
        return _parse(self.text, self.name)


def embed_all(opponents: Sequence[OpponentFile | str], folder: Path | None) -> list[OpponentFile]:
    files = [embed(opponent, folder) for opponent in opponents]
    if (size := sum(len(file.text) for file in files)) > MAX_BYTES:
        raise InputError(
            f"against: these champions take {size // MEGABYTE} MB, and a run can hold "
            f"{MAX_BYTES // MEGABYTE} MB of them. Give fewer."
        )
    return files


def embed(opponent: OpponentFile | str, folder: Path | None) -> OpponentFile:
    """A path names a run, a champion or an opponent's file. Without a `folder` it is untrusted."""
    if isinstance(opponent, OpponentFile):
        return opponent
    if folder is None:
        raise InputError(f"against: {opponent[:80]!r} is a path, and none can be opened from here.")
    path = folder / user_path(opponent, "against")
    path = path / "champion.json" if path.is_dir() else path
    return _parse(read_text(path, "a champion", 2 * MAX_BYTES), opponent).as_file()


def _parse(text: str, name: str) -> OpponentRecord:
    try:
        data = json.loads(text)
        if "interface" not in data:
            return parse(OpponentRecord, data)
        interface = parse(Interface, data["interface"], "interface")
        inputs = dict.fromkeys(data.get("input_order", interface.inputs), "")
        interface = interface.model_copy(update={"inputs": inputs})
        return OpponentRecord.of(name, interface, data["network"], data["genome"])
    except (InputError, ValueError, TypeError, KeyError, RecursionError) as error:
        raise InputError(
            f"against: {name} is not a whole champion file ({error!s:.200}). Use the "
            "champion.json of a run."
        ) from error
