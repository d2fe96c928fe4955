"""The results folder: our files are replaced whole, and nobody else's are ever lost.

A list of fingerprints tells the files that an earlier run wrote from those that the instructor
has edited or put there.
"""

import hashlib
import itertools
import json
import shutil
from collections.abc import Iterable
from pathlib import Path

from grader.errors import UsageError

VERSION = 1
FINGERPRINTS = ".reports.json"
DRAFTS = ".reports-in-progress"


class Outbox:
    def __init__(self, folder: Path):
        self.folder = folder
        self.earlier = read_fingerprints(folder)
        self.drafts = folder / DRAFTS
        self.names: list[str] = []
        shutil.rmtree(self.drafts, ignore_errors=True)
        (self.drafts / "feedback").mkdir(parents=True)

    def draft(self, name: str) -> Path:
        """Where to write a file. It takes its real place when `publish` is called."""
        self.names.append(name)
        return self.drafts / name

    def write(self, name: str, pieces: Iterable[str]) -> None:
        with self.draft(name).open("w", encoding="utf-8", errors="replace") as file:
            file.writelines(pieces)

    def publish(self) -> list[Path]:
        """Put the drafts in place. Returns the new names of any files that were in the way."""
        (self.folder / "feedback").mkdir(exist_ok=True)
        current = {name: fingerprint(self.drafts / name) for name in self.names}
        kept = []
        for name, digest in current.items():
            path = self.folder / name
            if path.exists() and fingerprint(path) not in (digest, self.earlier.get(name)):
                kept.append(set_aside(path))
            (self.drafts / name).replace(path)

        # Left behind, last run's gradebook or a departed student's page would pass for current.
        for path in [self.folder / "gradebook.csv", *(self.folder / "feedback").iterdir()]:
            name = path.relative_to(self.folder).as_posix()
            stale = name in self.earlier and name not in current and path.is_file()
            if stale and fingerprint(path) == self.earlier[name]:
                path.unlink()

        listing = self.drafts / FINGERPRINTS
        listing.write_text(json.dumps({"version": VERSION, "files": current}))
        listing.replace(self.folder / FINGERPRINTS)
        shutil.rmtree(self.drafts)
        return kept


def read_fingerprints(folder: Path) -> dict[str, str]:
    """With no readable list, every file counts as the instructor's."""
    try:
        listing = json.loads((folder / FINGERPRINTS).read_bytes())
        if listing["version"] > VERSION:
            raise UsageError(f"A newer jax4py wrote {folder}. Upgrade, or choose another --out.")
        return dict(listing["files"])
    except (OSError, ValueError, KeyError, TypeError):
        return {}


def fingerprint(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def set_aside(path: Path) -> Path:
    names = (path.with_stem(f"{path.stem}.kept-{number}") for number in itertools.count(1))
    return path.rename(next(name for name in names if not name.exists()))
