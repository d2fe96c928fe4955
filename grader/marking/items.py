"""Turning records into verdicts. No verdict in a record is believed: each is worked out again."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Any

import numpy as np

from grader.marking import values
from grader.marking.formulas import (
    Computed,
    Formula,
    Inputs,
    NoReference,
    evaluate,
    rounding_slack,
)
from grader.marking.key import Choice, Entry, Exercise, Key, Prediction, Reference, Refusal
from grader.marking.mistakes import Mistake, Verdict, agrees, diagnose, named, suspects
from grader.marking.predictions import judge_answer
from grader.marking.records import Attempt, Record, in_order

KINDS = ("reference", "prediction", "exercise")
MESSAGE_LENGTH = 2000
NO_RESULT: dict[str, Any] = {}

CONSTANT = Mistake(
    "same answer for every input",
    "The result never changes. Compute it from the function's arguments, not from the lesson's "
    "variables or numbers.",
)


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


def mark(
    key: Key,
    records: Iterable[Record],
    attempts: Iterable[Attempt],
    seed: int | None,
    stopped: str = "",
) -> list[Item]:
    """An item for each entry of the key, then one for each id that the key lacks.

    The last record of an id counts. With `seed=None`, an exercise's record names its own seed.
    `stopped` is the cause, if the run ended early.
    """
    latest = {
        (record["kind"], record["id"]): record
        for record in records
        if record["lesson"] == key.name and record["kind"] in KINDS
    }
    attempts = in_order(attempts)
    items = []
    for entry in key.entries.values():
        record = latest.pop((entry.kind, entry.id), None)
        tries = [attempt for attempt in attempts if attempt.id == entry.id]
        if isinstance(entry, Prediction | Choice) and (record or tries):
            items.append(mark_prediction(entry, tries))
        elif record and isinstance(entry, Reference | Refusal):
            items.append(mark_reference(entry, record))
        elif record and isinstance(entry, Exercise):
            items.append(mark_exercise(entry, record, seed, stopped))
        else:
            cause = (
                stopped or "Its cell was deleted, is no longer code, or failed before the check."
            )
            items.append(_item(entry, "missing", f"No result for {entry.id}. {cause}"))
    for kind, id in latest:
        items.append(Item(id, kind, "fail", id, message=unknown_id(key, kind, id), known=False))
    return items


def unknown_id(key: Key, kind: str, id: str) -> str:
    return f"Unknown id: the key of {key.name} has no {kind} called {id!r}."


def _item(entry: Entry, status: str, message: str, **fields: Any) -> Item:
    fields |= {"message": message[:MESSAGE_LENGTH], "question": getattr(entry, "question", "")}
    return Item(entry.id, entry.kind, status, entry.title, **fields)


def compare(
    actual: np.ndarray,
    formula: Formula,
    inputs: Inputs,
    mistakes: Iterable[Mistake],
    tolerance: float,
) -> tuple[Verdict, np.ndarray]:
    """The verdict on a computed value, and the formula's value."""
    right = np.asarray(evaluate(formula, inputs))
    answer = Computed(actual, tolerance)
    if actual.shape == right.shape and not agrees(answer, right):
        forgiving = replace(answer, slack=rounding_slack(formula, inputs, right))
        answer = forgiving if agrees(forgiving, right) else answer
    return diagnose(answer, right, suspects(mistakes, inputs)), right


def mark_reference(entry: Reference | Refusal, record: Record) -> Item:
    if isinstance(entry, Refusal):
        return _mark_refusal(entry, record)
    if "problem" in record:
        return _item(entry, "fail", str(record["problem"]))
    try:
        actual = values.from_json(record.get("actual"))
        inputs = values.inputs_from_json(record.get("inputs"))
        verdict, right = compare(actual, entry.formula, inputs, entry.mistakes, entry.tolerance)
        shown = {"expected": values.to_json(right), "actual": values.to_json(actual)}
    except NoReference as error:
        return _item(entry, "fail", str(error), actual=values.to_json(actual))
    except (values.Unusable, RecursionError) as error:
        return _item(entry, "fail", f"The value {error}")
    if verdict.correct:
        return _item(entry, "pass", "Matches the reference.", **shown)
    return _item(entry, "fail", verdict.message, mistake=verdict.mistake, **shown)


def _mark_refusal(entry: Refusal, record: Record) -> Item:
    """`raised` lists the error's class and then its bases; it is empty if nothing was raised."""
    wanted, raised = entry.error.__name__, record.get("raised")
    if not isinstance(raised, list) or not raised:
        message = "This cell is meant to fail, but it ran without an error."
        return _item(entry, "fail", message, expected=wanted, actual="no error")
    # A NameError only says that an earlier cell has not run.
    if wanted in raised and raised[0] != "NameError":
        return _item(entry, "pass", "Refused, as expected.", expected=wanted, actual=wanted)
    message = f"This cell is meant to raise a {wanted}, but it failed in another way."
    return _item(entry, "fail", message, expected=wanted, actual=str(raised[0])[:100])


def mark_prediction(entry: Prediction | Choice, tries: list[Attempt]) -> Item:
    """The first try sets the status. The answer appears only once the student has committed."""
    if not tries:
        return _item(entry, "unanswered", "Not answered yet.")
    first = tries[0]
    committed = any(attempt.answer is not None for attempt in tries)
    if first.answer is None:
        message = "Revealed with “Show me”."
        return _item(entry, "unanswered", message, committed=committed, revealed=True)
    verdict = judge_answer(
        first.answer, first.outcome, entry, values.inputs_from_json(first.inputs)
    )
    given = verdict.given
    fits = given is not None and given.size <= values.MAX_ENTRIES
    return _item(
        entry,
        "pass" if verdict.correct else "fail",
        verdict.message,
        expected=first.outcome.to_json(),
        actual=values.to_json(given) if fits else first.answer[:MESSAGE_LENGTH],
        mistake=verdict.mistake,
        committed=True,
        form=first.form,
    )


def mark_exercise(entry: Exercise, record: Record, seed: int | None, stopped: str = "") -> Item:
    """`results` has a `value` or a `problem` for each case, up to the first problem."""
    if record.get("attempted") is False:
        return _item(entry, "unanswered", "Not attempted.")
    results, used = record.get("results"), record.get("seed")
    if not isinstance(results, list) or not all(isinstance(result, dict) for result in results):
        return _item(entry, "fail", f"{entry.id} never returned. {stopped}".strip())
    if not isinstance(used, int) or seed not in (None, used):
        return _item(entry, "fail", "It was not tried on the grader's inputs.")

    cases = entry.cases(used)
    for inputs, result in zip_longest(cases, results[: len(cases)], fillvalue=NO_RESULT):
        if failure := _mark_case(entry, inputs, result):
            failure.inputs = ", ".join(
                f"{name} = {values.as_text(v)}" for name, v in inputs.items()
            )
            if entry.setting:
                failure.inputs = f"{entry.setting}, with {failure.inputs}"
            constant = len(results) == len(cases) and all(other == result for other in results)
            explained = any(failure.mistake == mistake.name for mistake in entry.mistakes)
            if constant and not explained and "value" in result and "nan" not in str(result):
                failure.message, failure.mistake = named(CONSTANT).message, CONSTANT.name
            return failure
    if shortcut := record.get("shortcut"):
        message = f"The values are right, but this exercise asks you to do without `{shortcut}`."
        return _item(entry, "fail", message)
    return _item(entry, "pass", f"Right on all {len(cases)} inputs.")


def _mark_case(entry: Exercise, inputs: Inputs, result: Mapping[str, Any]) -> Item | None:
    """None if this case is right. A failing formula is the key's fault, so that error escapes."""
    right = evaluate(entry.formula, inputs)
    if "value" not in result:
        problem = str(result.get("problem", "It gave no result."))
        item = _item(entry, "fail", problem, expected=values.to_json(right))
        if cause := next((m for m in entry.mistakes if m.error and m.error in problem), None):
            item.message, item.mistake = f"{named(cause).message}\n{item.message}", cause.name
        return item
    for part in right if isinstance(right, Mapping) else [None]:
        try:
            actual = values.from_json(_pick(result["value"], part))
        except (values.Unusable, KeyError, TypeError):
            return _item(entry, "fail", "The result is not an array of numbers.")
        mistakes = [m.giving(_part_of(m.formula, part)) for m in entry.mistakes if m.formula]
        formula = _part_of(entry.formula, part)
        verdict, expected = compare(actual, formula, inputs, mistakes, entry.tolerance)
        if not verdict.correct:
            where = "" if part is None else f"The result `{part}` is wrong. "
            return _item(
                entry,
                "fail",
                where + verdict.message,
                expected=values.to_json(expected),
                actual=values.to_json(actual),
                mistake=verdict.mistake,
            )
    return None


def _pick(whole: Any, part: str | None) -> Any:
    return whole if part is None else whole[part]


def _part_of(formula: Formula, part: str | None) -> Formula:
    return lambda **inputs: _pick(evaluate(formula, inputs), part)
