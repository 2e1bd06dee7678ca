"""Command lines for users to copy."""

import os
import shlex
import subprocess


def command_line(*arguments: object) -> str:
    """An `evodrome` command, quoted for this system's shell."""
    words = ["evodrome", *map(str, arguments)]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
