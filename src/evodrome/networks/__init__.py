"""The kinds of network. Each module is imported only when its kind is used."""

import pkgutil
from typing import Any

from evodrome.errors import InputError, suggest
from evodrome.networks.contract import Network

KINDS = {"layered": "layered:Layered", "graph": "graph:Graph"}


def network_kind(name: str) -> type[Network[Any]]:
    if name not in KINDS:
        raise InputError(f"There is no kind of network named {name!r}. {suggest(name, KINDS)}")
    kind: type[Network[Any]] = pkgutil.resolve_name(f"{__name__}.{KINDS[name]}")
    return kind
