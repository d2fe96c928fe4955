"""What a site hands to everybody: unanswered lessons and their keys, and nothing else.

Every notebook is run afresh, away from any journal, so no prediction can be in its outputs. The
same run shows whether somebody has written an answer into an exercise.
"""

import shutil
from collections.abc import Iterator
from pathlib import Path

from grader.errors import UsageError
from grader.marking.finding import find_key
from grader.marking.items import mark
from grader.marking.key import Key
from grader.marking.records import records_in
from grader.publishing.course import PACKAGE, built_in_lessons, key_beside
from grader.publishing.outputs import RunFailed, fresh_run, serialise


def choose_lessons(added: list[Path]) -> list[Path]:
    """The built-in lessons, then those that an instructor has added."""
    lessons = built_in_lessons()
    for path in added:
        lessons += own_lessons(path)
    by_name: dict[str, Path] = {}
    for lesson in lessons:
        other = by_name.setdefault(lesson.name.casefold(), lesson)
        if not other.samefile(lesson):
            raise UsageError(f"{lesson} and {other} would have the same name on the site.")
    return list(by_name.values())


def own_lessons(path: Path) -> list[Path]:
    """A key marks a notebook as a lesson. Without one it may be anybody's, and private."""
    if not path.exists():
        raise UsageError(f"{path} does not exist.")
    candidates = sorted(path.glob("*.ipynb")) if path.is_dir() else [path]
    lessons = [notebook for notebook in candidates if key_beside(notebook).is_file()]
    if not lessons:
        raise UsageError(f"found no lesson in {path}. A lesson is NAME.ipynb beside NAME_key.py.")
    return lessons


def stage(lesson: Path, folder: Path) -> None:
    """Put a clean copy of the lesson in the folder, with the instructor's keys that it uses."""
    try:
        notebook = fresh_run(lesson)
    except RunFailed as failure:
        raise UsageError(f"{lesson} cannot be published, because {failure}") from failure

    records = records_in(notebook)
    for key in keys_used(records, lesson.parent):
        for item in mark(key, records, [], None):
            if item.kind == "exercise" and item.status in ("pass", "fail"):
                raise UsageError(
                    f"{lesson} holds an answer to the exercise `{item.id}`, which everybody would "
                    "see. Put `raise NotImplementedError` back in its place."
                )
        if not key.path.resolve().is_relative_to(PACKAGE):
            shutil.copyfile(key.path, folder / key.path.name)
    (folder / lesson.name).write_bytes(serialise(notebook))


def keys_used(records: list, folder: Path) -> Iterator[Key]:
    names = {record.get("lesson") for record in records}
    return (find_key(name, [folder]) for name in names if name)
