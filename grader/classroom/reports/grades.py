"""The rows of grades.csv: one for each student and lesson."""

from grader.classroom.gradebook.sheet import write_number
from grader.classroom.results import Result

COLUMNS = [
    "student",
    "id",
    "lesson",
    "score",
    "max_score",
    "references",
    "note",
    "exercises_right",
    "predictions_committed",
    "right_first_try",
    "late",
    "file",
    "feedback",
]
# A spreadsheet runs a cell that starts with one of these as a formula.
FORMULA_STARTS = tuple("=+-@＝＋－＠")


def grades_row(result: Result, page: str) -> dict[str, str | int]:
    submission = result.submission
    texts = {
        "student": submission.student,
        "id": submission.id,
        "lesson": result.lesson,
        "note": " ".join(filter(None, [note_of(result), "Late." if submission.late else ""])),
        "late": "yes" if submission.late else "",
        "file": submission.filename,
        "feedback": page,
    }
    row: dict[str, str | int] = {column: as_text(text) for column, text in texts.items()}
    if result.max_score is not None:
        row["max_score"] = write_number(result.max_score)
    if result.score is not None:
        row["score"] = write_number(result.score)
        row["references"] = result.passed("reference")
        row["exercises_right"] = result.passed("exercise")
        row["predictions_committed"] = result.committed
        row["right_first_try"] = result.passed("prediction")
    return row


def note_of(result: Result) -> str:
    note = " ".join(result.note.split())
    return note if result.score is not None else f"Not graded: {note}"


def as_text(text: str) -> str:
    return f"'{text}" if text.lstrip().startswith(FORMULA_STARTS) else text
