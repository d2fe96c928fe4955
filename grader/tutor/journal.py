"""The journal of a student's attempts: one JSON object a line, only ever appended to.

It is keyed by folder and lesson, because a kernel cannot reliably learn its notebook's name.
Appending means that two tabs cannot overwrite each other, and a damaged line costs only itself.
"""

import hashlib
import json
import os
from contextlib import suppress
from pathlib import Path

from grader.errors import UsageError
from grader.marking.records import Attempt, attempts_in, in_order, records_in

FOLDER = "jax4py-journal"
MAX_NOTEBOOK_BYTES = 20_000_000


class Journal:
    def __init__(self, folder: Path, lesson_name: str) -> None:
        self.folder = Path(folder).resolve()
        self.lesson_name = lesson_name
        file = f"{lesson_name}.jsonl"
        tag = hashlib.sha256(os.fsencode(self.folder)).hexdigest()[:16]
        # The second place is for a folder that cannot be written to.
        home = Path(os.path.expanduser("~"))
        self._paths = [self.folder / FOLDER / file, home / f".{FOLDER}" / tag / file]
        self._remembered: list[Attempt] = []

    def read(self) -> list[Attempt]:
        """Every attempt, earliest first, including those made in other tabs."""
        attempts = list(self._remembered)
        for path in self._paths:
            with suppress(OSError):
                attempts += filter(None, map(_parse, path.read_bytes().splitlines()))
        return in_order(attempts)

    def add(self, attempt: Attempt) -> bool:
        """False if no file could be written, so that only this kernel knows the attempt."""
        self._remembered.append(attempt)
        # The leading newline closes a line that a crash left unfinished.
        line = f"\n{json.dumps(attempt.to_json())}\n".encode()
        for path in self._paths:
            with suppress(OSError):
                path.parent.mkdir(parents=True, exist_ok=True)
                with path.open("ab") as file:
                    file.write(line)
                return True
        return False

    def recover(self) -> None:
        """Take in the attempts saved in the notebook, before Run All replaces its outputs.

        They are news when the notebook has come to this folder without its journal.
        """
        known = self.read()
        for attempt in self._saved_attempts():
            if attempt not in known:
                self.add(attempt)

    def _saved_attempts(self) -> list[Attempt]:
        session = Path(os.environ.get("JPY_SESSION_NAME", "")).name
        if session and os.path.isfile(self.folder / session):
            return self._attempts_in(self.folder / session)
        # With no name to go by, several answered copies could be several people's.
        copies = [
            found for path in self.folder.glob("*.ipynb") if (found := self._attempts_in(path))
        ]
        return copies[0] if len(copies) == 1 else []

    def _attempts_in(self, notebook: Path) -> list[Attempt]:
        with suppress(OSError, ValueError, AttributeError, RecursionError, UsageError):
            if notebook.stat().st_size <= MAX_NOTEBOOK_BYTES:
                return attempts_in(records_in(json.loads(notebook.read_bytes())), self.lesson_name)
        return []


def _parse(line: bytes) -> Attempt | None:
    try:
        return Attempt.from_json(json.loads(line))
    except (ValueError, RecursionError):
        return None
