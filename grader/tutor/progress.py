"""The last cell's summary: how far the student has come, and what to revisit."""

from collections.abc import Sequence

from grader.marking.items import Item
from grader.tutor import cards

HAND_IN = (
    "If your course collects this lesson: run this cell once more, save the notebook (Ctrl+S, or "
    "⌘S), and hand in the .ipynb file. Your predictions are stored in it."
)


def placeholder() -> tuple[str, str]:
    """What is stored with the notebook. It does not depend on the answers."""
    note = "Run this cell to see it, and what to revisit."
    return f"Your progress. {note}", cards.card(
        "plain", "Your progress.", note, cards.aside(HAND_IN)
    )


def summary(items: Sequence[Item]) -> str:
    predictions, exercises, references = (
        [item for item in items if item.kind == kind]
        for kind in ("prediction", "exercise", "reference")
    )
    committed = [item for item in predictions if item.committed]
    lines = [
        _bar(len(committed), len(predictions), "predictions committed")
        + f", {_passed(predictions)} right first time",
        _bar(_passed(exercises), len(exercises), "exercises right"),
        _bar(_passed(references), len(references), "worked examples match their references"),
    ]
    revisit = [item for item in [*predictions, *exercises] if _needs_revisiting(item)]
    to_do = [
        item
        for item in [*predictions, *exercises]
        if item.status != "pass" and not _needs_revisiting(item)
    ]
    body = [cards.paragraph(line) for line in lines]
    if revisit:
        points = "".join(f"<div>{cards.sign('wrong')} {_reason(item)}</div>" for item in revisit)
        body.append(cards.paragraph(f"<b>Revisit</b>{points}"))
    if to_do:
        titles = " · ".join(cards.prose(item.title) for item in to_do)
        body.append(cards.paragraph(f"<b>Still to do</b><div>{titles}</div>"))
    done = len(committed) == len(predictions) and _passed(exercises) == len(exercises)
    mood, note = ("right", "Everything is answered.") if done else ("plain", "")
    if not committed and not revisit:
        note = "The lesson is ready: scroll back to the top to begin."
    return cards.card(mood, "Your progress.", note, *body, cards.aside(HAND_IN))


def _passed(items: Sequence[Item]) -> int:
    return sum(item.status == "pass" for item in items)


def _needs_revisiting(item: Item) -> bool:
    return item.status == "fail" or item.revealed


def _reason(item: Item) -> str:
    reason = item.mistake or ("shown without a prediction" if item.revealed else "")
    return cards.prose(f"{item.title}: {reason}" if reason else item.title)


def _bar(done: int, total: int, label: str) -> str:
    track = "display:inline-block;width:120px;height:8px;margin-right:10px;border-radius:4px"
    fill = f"width:{round(100 * done / max(total, 1))}%;height:8px;border-radius:4px"
    return (
        f'<div style="{track};background-color:rgba(138,143,152,0.35)">'
        f'<div style="{fill};background-color:{cards.MOODS["right"][1]}"></div></div>'
        f"<b>{done} of {total}</b> {label}"
    )
