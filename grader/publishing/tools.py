"""Running the programs that build a site. They stay quiet unless they fail."""

import subprocess
from collections.abc import Sequence
from pathlib import Path

from grader.errors import UsageError

LINES_SHOWN = 20


def run_tool(purpose: str, command: Sequence[str | Path], folder: Path) -> None:
    finished = subprocess.run(
        command,
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    )
    if finished.returncode != 0:
        ending = "\n".join(finished.stdout.splitlines()[-LINES_SHOWN:])
        raise UsageError(f"could not {purpose}:\n{ending}")
