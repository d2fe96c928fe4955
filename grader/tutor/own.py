"""`predict`, for a student's own cells. These questions have no key and earn no marks."""

import hashlib
import inspect
import linecache
from functools import cache
from pathlib import Path
from typing import Any

from grader import settings
from grader.marking.records import new_record
from grader.output import Output
from grader.tutor.journal import Journal
from grader.tutor.question import Question, askable

#: No lesson's name can start with an underscore.
OWN = "_own"

_asked: set[str] = set()


@cache
def _journal() -> Journal:
    journal = Journal(Path.cwd(), OWN)
    if settings.interactive:
        journal.recover()
    return journal


def predict(value: Any, question: str = "What is the result?") -> None:
    """Hide any value until you have committed to a prediction of it."""
    # The text of the call names the question, so that it is recognised after a restart.
    caller = inspect.stack(context=0)[1]
    last = (caller.positions and caller.positions.end_lineno) or caller.lineno
    source = "".join(linecache.getlines(caller.filename)[caller.lineno - 1 : last])
    id = hashlib.sha256("".join(source.split()).encode()).hexdigest()[:12]
    _asked.add(id)
    Question(_journal(), id, *askable(question, value), inputs={}).ask()


def hand_in() -> None:
    """Store the attempts at these questions in the notebook, as a lesson does with its own."""
    if _asked and settings.interactive:
        attempts = [attempt.to_json() for attempt in _journal().read() if attempt.id in _asked]
        Output("", "", record=new_record(OWN, "hand-in", "", attempts=attempts))
