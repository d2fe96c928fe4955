"""The six lessons: where they are installed, and how a student gets copies to write in."""

import re
from pathlib import Path

from grader.errors import UsageError

PACKAGE = Path(__file__).resolve().parents[1]


def built_in_lessons() -> list[Path]:
    """A wheel holds the lessons inside the package; a checkout has them beside it."""
    packaged = PACKAGE / "lessons"
    folder = packaged if packaged.is_dir() else PACKAGE.parent / "lessons"
    return sorted(folder.glob("*.ipynb"))


def lesson_name(notebook: Path) -> str:
    """A number in front of a notebook's name only puts it in order."""
    return re.sub(r"^\d+_", "", notebook.stem)


def key_beside(notebook: Path) -> Path:
    """Where the key of an instructor's own lesson is."""
    return notebook.with_name(f"{lesson_name(notebook)}_key.py")


def make_folder(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{folder} is a file. Name a folder.")
    folder.mkdir(parents=True, exist_ok=True)


def copy_lessons(folder: Path) -> list[Path]:
    """Add the lessons that the folder lacks, and return those new copies."""
    make_folder(folder)
    copies = []
    for lesson in built_in_lessons():
        copy = folder / lesson.name
        if not copy.exists():
            write_new(copy, lesson.read_bytes())
            copies.append(copy)
    return copies


def write_new(path: Path, content: bytes) -> None:
    """Create a file, whole or not at all: half of one would later pass for somebody's work."""
    file = path.open("xb")
    try:
        with file:
            file.write(content)
    except BaseException:
        path.unlink()
        raise
