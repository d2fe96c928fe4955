"""An item: how one entry of a key stands, as `check`, `grade` and the notebook report it."""

from dataclasses import dataclass
from typing import Any

from grader.marking.key import Entry

MESSAGE_LENGTH = 2000


@dataclass
class Item:
    """How one entry of a key stands. Every field can be written as JSON."""

    id: str
    kind: str
    #: pass, fail, missing or unanswered. For a prediction, that of the first try.
    status: str
    title: str = ""
    expected: Any = None
    actual: Any = None
    message: str = ""
    #: The short name of the mistake, if one was recognised.
    mistake: str = ""
    #: A prediction that was answered at least once, and not only revealed.
    committed: bool = False
    #: A prediction whose first try was "Show me".
    revealed: bool = False
    #: The inputs on which an exercise failed, as text.
    inputs: str = ""
    #: What a prediction asks.
    question: str = ""
    #: The `Form` of an answered prediction, which says how to print its values.
    form: str = ""
    #: False for an id that the key does not have.
    known: bool = True


def item_for(entry: Entry, status: str, message: str, **fields: Any) -> Item:
    fields |= {"message": message[:MESSAGE_LENGTH], "question": getattr(entry, "question", "")}
    return Item(entry.id, entry.kind, status, entry.title, **fields)
