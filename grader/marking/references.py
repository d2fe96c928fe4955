"""Marking a worked cell: a value against the key's formula, or a deliberate failure."""

from collections.abc import Iterable
from dataclasses import replace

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
from grader.marking.items import Item, item_for
from grader.marking.key import Reference, Refusal
from grader.marking.mistakes import Mistake, Verdict, agrees, diagnose, suspects
from grader.marking.records import Record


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
        return item_for(entry, "fail", str(record["problem"]))
    try:
        actual = values.from_json(record.get("actual"))
        inputs = values.inputs_from_json(record.get("inputs"))
        verdict, right = compare(actual, entry.formula, inputs, entry.mistakes, entry.tolerance)
        shown = {"expected": values.to_json(right), "actual": values.to_json(actual)}
    except NoReference as error:
        return item_for(entry, "fail", str(error), actual=values.to_json(actual))
    except (values.Unusable, RecursionError) as error:
        return item_for(entry, "fail", f"The value {error}")
    if verdict.correct:
        return item_for(entry, "pass", "Matches the reference.", **shown)
    return item_for(entry, "fail", verdict.message, mistake=verdict.mistake, **shown)


def _mark_refusal(entry: Refusal, record: Record) -> Item:
    """`raised` lists the error's class and then its bases; it is empty if nothing was raised."""
    wanted, raised = entry.error.__name__, record.get("raised")
    if not isinstance(raised, list) or not raised:
        message = "This cell is meant to fail, but it ran without an error."
        return item_for(entry, "fail", message, expected=wanted, actual="no error")
    # A NameError only says that an earlier cell has not run.
    if wanted in raised and raised[0] != "NameError":
        return item_for(entry, "pass", "Refused, as expected.", expected=wanted, actual=wanted)
    message = f"This cell is meant to raise a {wanted}, but it failed in another way."
    return item_for(entry, "fail", message, expected=wanted, actual=str(raised[0])[:100])
