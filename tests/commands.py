"""Running the command line as users do."""

import json
import os
import subprocess
import sys

COMMAND = [sys.executable, "-m", "evodrome"]


def evodrome(*arguments, cwd=None, environment=None, exit_code=0):
    result = subprocess.run(
        [*COMMAND, *map(str, arguments)],
        capture_output=True,
        text=True,
        cwd=cwd,
        env=os.environ | (environment or {}),
        timeout=600,
    )
    assert result.returncode == exit_code, result.stderr
    assert "Traceback" not in result.stderr
    return result


def evodrome_json(*arguments, **options):
    return json.loads(evodrome(*arguments, "--json", **options).stdout)
