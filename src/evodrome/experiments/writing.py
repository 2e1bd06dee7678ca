"""An experiment as the files that a user would write."""

from typing import Any

import tomli_w

from evodrome.experiments.schema import Experiment

EXPERIMENT_FILE = "experiment.toml"


def experiment_files(experiment: Experiment, code: str | None = None) -> dict[str, str]:
    """The text of experiment.toml and of each track that it names, by relative path.

    `code` is the way from there to the file of a user's world.
    """
    files: dict[str, str] = {}

    def detach(value: Any) -> Any:
        if isinstance(value, dict) and value.keys() == {"name", "text"}:
            # Two tracks may share a name, and some disks ignore case.
            taken = {path.casefold(): text for path, text in files.items()}
            path = f"tracks/{value['name']}"
            if taken.get(path.casefold(), value["text"]) != value["text"]:
                path = f"tracks/{len(files)}/{value['name']}"
            files[path] = value["text"]
            return path
        if isinstance(value, dict):
            return {key: detach(item) for key, item in value.items() if item is not None}
        return [detach(item) for item in value] if isinstance(value, list) else value

    tables = detach(experiment.model_dump(mode="json"))
    if code:
        tables["world"]["name"] = f"{code}:{tables['world']['name'].rpartition(':')[2]}"
    return {**files, EXPERIMENT_FILE: tomli_w.dumps({k: v for k, v in tables.items() if v})}
