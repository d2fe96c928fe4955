"""Turn a download into submissions, so that everyone who handed something in gets a row."""

from collections import Counter, defaultdict
from pathlib import Path

from grader.classroom.intake.copying import File, unpack
from grader.classroom.intake.names import Label, label_all
from grader.classroom.results import Download, Submission
from grader.errors import UsageError

MAX_NOTEBOOKS_EACH = 100
FILES_NAMED = 3


def collect(source: Path, scratch: Path, *, skip: Path | None = None) -> Download:
    """Copy the notebooks of a zip or folder into `scratch`, leaving out the folder `skip`."""
    files = unpack(source, scratch, skip)
    labels = label_all([file.parts for file in files], source.resolve().stem)
    if not labels:
        raise UsageError(
            f"{source} holds no submissions. Name the zip that you downloaded, "
            "or a folder with the students' notebooks."
        )

    students = defaultdict(list)
    for file in files:
        if label := labels.get(file.parts):
            students[label.layout, label.id or label.student].append((label, file))
    submissions = [each for handed_in in students.values() for each in submissions_of(handed_in)]
    submissions.sort(key=lambda s: (s.student.casefold(), s.owner, s.order, s.filename))
    [(layout, _)] = Counter(layout for layout, _ in students).most_common(1)
    return Download(submissions, layout)


def submissions_of(handed_in: list[tuple[Label, File]]) -> list[Submission]:
    """One student's notebooks and unreadable files or, if there are none, the reason."""
    first, _ = handed_in[0]
    submissions = [
        Submission(
            student=first.student,
            id=first.id,
            filename=label.filename,
            path=file.copy,
            late=label.late,
            order=label.order,
            problem=file.problem and f"{label.filename} {file.problem}.",
        )
        for label, file in handed_in
        if file.copy or file.problem
    ]
    if 0 < len(submissions) <= MAX_NOTEBOOKS_EACH:
        return submissions

    names = sorted({label.filename for label, _ in handed_in if label.filename})
    listed = ", ".join(names[:FILES_NAMED]) + (" and more" if names[FILES_NAMED:] else "")
    if submissions:
        problem = (
            f"{len(submissions):,} notebooks were handed in, "
            f"and the limit is {MAX_NOTEBOOKS_EACH} a student."
        )
    elif names:
        problem = f"No notebook (.ipynb) was handed in, only {listed}."
    else:
        problem = "No file was handed in."
    return [Submission(first.student, first.id, listed, late=first.late, problem=problem)]
