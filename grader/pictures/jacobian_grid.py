"""The Jacobian as a grid, with the column of one jvp or the row of one vjp lit up."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

import jax4py as jax
import jax4py.numpy as jnp
from grader.pictures.canvas import BLUE, INK, MUTED, ORANGE, PAPER, RULE, Canvas, Hue, text_width
from grader.pictures.figure import Control, Figure, show
from grader.pictures.labels import count, entry_name, number, numbers, shorten
from grader.pictures.leaves import InputNames, is_float, leaf_names, require_a_float

#: The most rows, and the most columns, that are computed and drawn.
MOST = 8
CELL_HEIGHT = 36
STRIP = 34


@dataclass(frozen=True)
class Corner:
    """The top left of a Jacobian whose inputs and outputs are flattened row by row."""

    entries: np.ndarray
    outputs: list[str]
    inputs: list[str]
    full_shape: tuple[int, int]


def jacobian(f: Callable[..., Any], *args: Any, names: Sequence[str] | None = None) -> None:
    """Draw the Jacobian of `f` at `args`: a row for each output and a column for each input."""
    corner = measure(f, args, names)
    rows, columns = corner.entries.shape
    if not corner.entries.size:
        show(lambda: _draw_empty(corner))
        return
    sweeps = {f"column {j}": ("column", j) for j in range(columns)}
    sweeps |= {f"row {i}": ("row", i) for i in range(rows)}
    show(lambda sweep: _draw(corner, *sweep), Control("Sweep", sweeps, ("column", 0)))


def measure(f: Callable[..., Any], args: tuple[Any, ...], names: Sequence[str] | None) -> Corner:
    """One pullback for each row drawn, so a Jacobian too large to hold is never built."""
    require_a_float(args)
    input_name = InputNames(f, args, names)
    result, pullback = jax.vjp(f, *args)
    outputs, structure = jax.tree.flatten(result)
    inputs = jax.tree.leaves(args)
    shape = (sum(_sizes(outputs)), sum(_sizes(inputs)))
    entries = np.zeros((min(shape[0], MOST), min(shape[1], MOST)))
    output_places = _first_entries(outputs)
    input_places = _first_entries(inputs)
    for row, (leaf, position) in enumerate(output_places):
        weights = [np.zeros(np.shape(output), jnp.asarray(output).dtype) for output in outputs]
        weights[leaf].flat[position] = 1
        cotangent = jax.tree.unflatten(structure, [jnp.asarray(w, w.dtype) for w in weights])
        pulled = [np.asarray(part) for part in jax.tree.leaves(pullback(cotangent))]
        entries[row] = [pulled[i].flat[at] for i, at in input_places]
    called = leaf_names("output", result)
    down = [entry_name(called[i], np.shape(outputs[i]), at) for i, at in output_places]
    across = [input_name(i, at) for i, at in input_places]
    return Corner(entries, list(map(shorten, down)), list(map(shorten, across)), shape)


def _sizes(leaves: list[Any]) -> list[int]:
    """Integers, such as class labels, get no rows or columns."""
    return [np.size(leaf) if is_float(leaf) else 0 for leaf in leaves]


def _first_entries(leaves: list[Any]) -> list[tuple[int, int]]:
    """Which leaf each drawn entry is in, and where."""
    places = [(i, at) for i, size in enumerate(_sizes(leaves)) for at in range(min(size, MOST))]
    return places[:MOST]


def _draw(corner: Corner, kind: str, lit: int) -> Figure:
    rows, columns = corner.entries.shape
    texts = [*corner.inputs, *map(number, corner.entries.flat)]
    width = round(max(44, *map(text_width, texts))) + 14
    left = round(max(map(text_width, corner.outputs))) + 14
    top = 26
    right, bottom = left + columns * width, top + rows * CELL_HEIGHT
    hue = BLUE if kind == "column" else ORANGE

    canvas = Canvas()
    for j, name in enumerate(corner.inputs):
        on = (kind, lit) == ("column", j)
        canvas.text(left + (j + 0.5) * width, 10, name, hue.strong if on else MUTED, bold=on)
    for i, name in enumerate(corner.outputs):
        on = (kind, lit) == ("row", i)
        y = top + (i + 0.5) * CELL_HEIGHT
        canvas.text(left - 10, y, name, hue.strong if on else MUTED, anchor="end", bold=on)
    for (i, j), entry in np.ndenumerate(corner.entries):
        on = lit == (j if kind == "column" else i)
        x, y = left + j * width, top + i * CELL_HEIGHT
        canvas.box(x, y, width, CELL_HEIGHT, hue.pale if on else PAPER, RULE)
        colour = INK if entry or on else MUTED
        canvas.text(x + width / 2, y + CELL_HEIGHT / 2, number(entry), colour, bold=on)
    if corner.full_shape[1] > columns:
        canvas.text(right + 13, 10, "…", MUTED)
    if corner.full_shape[0] > rows:
        canvas.text(left - 20, bottom + 13, "⋮", MUTED)

    if kind == "column":
        canvas.box(
            left + lit * width, top, width, bottom - top, "none", hue.strong, stroke_width=2.5
        )
        _draw_direction(canvas, left, bottom, width, columns, lit)
    else:
        y = top + lit * CELL_HEIGHT
        canvas.box(left, y, right - left, CELL_HEIGHT, "none", hue.strong, stroke_width=2.5)
        _draw_weights(canvas, right, top, rows, lit)
    return Figure(canvas, _caption(corner, kind, lit), _alt(corner, kind, lit))


def _basis_cell(canvas: Canvas, x: float, y: float, width: float, on: bool, hue: Hue) -> None:
    canvas.box(x, y, width, 28, hue.pale if on else PAPER, hue.strong if on else RULE, rx=14)
    canvas.text(x + width / 2, y + 14, "1" if on else "0", INK if on else MUTED, bold=on)


def _draw_direction(
    canvas: Canvas, left: float, bottom: float, width: float, columns: int, lit: int
) -> None:
    y = bottom + STRIP
    canvas.text(left - 10, y + 14, "direction", BLUE.strong, anchor="end")
    for j in range(columns):
        _basis_cell(canvas, left + (j + 0.5) * width - 20, y, 40, j == lit, BLUE)
    x = left + (lit + 0.5) * width
    canvas.arrow((x, y), (x, bottom + 3), BLUE.strong)
    canvas.text(x + 9, bottom + STRIP / 2 + 2, "jvp", BLUE.strong, anchor="start", size=12)


def _draw_weights(canvas: Canvas, right: float, top: float, rows: int, lit: int) -> None:
    x = right + STRIP + 16
    canvas.text(x + 20, 10, "weights", ORANGE.strong)
    for i in range(rows):
        _basis_cell(canvas, x, top + i * CELL_HEIGHT + 4, 40, i == lit, ORANGE)
    y = top + (lit + 0.5) * CELL_HEIGHT
    canvas.arrow((x, y), (right + 3, y), ORANGE.strong)
    canvas.text(right + 29, y - 11, "vjp", ORANGE.strong, size=12)


def _caption(corner: Corner, kind: str, lit: int) -> str:
    rows, columns = corner.full_shape
    if kind == "column":
        caption = (
            f"One jvp gives one column: how every output responds to {corner.inputs[lit]}. "
            f"The grid takes {count(columns, 'sweep')}."
        )
    else:
        caption = (
            f"One vjp gives one row: how {corner.outputs[lit]} responds to every input. "
            f"The grid takes {count(rows, 'sweep')}."
        )
    if corner.full_shape != corner.entries.shape:
        caption += f" This is the top left corner of its {rows:,} × {columns:,} entries."
    return caption


def _alt(corner: Corner, kind: str, lit: int) -> str:
    rows, columns = corner.full_shape
    drawn = ", ".join(numbers(row, MOST) for row in corner.entries)
    return (
        f"The Jacobian as a grid of {count(rows, 'row')}, one per output, and "
        f"{count(columns, 'column')}, one per input. The rows drawn are {drawn}. "
        f"{kind.capitalize()} {lit} is outlined."
    )


def _draw_empty(corner: Corner) -> Figure:
    rows, columns = corner.full_shape
    canvas = Canvas()
    canvas.text(0, 10, f"{rows} × {columns}", MUTED, anchor="start")
    caption = f"With {count(rows, 'output')} and {count(columns, 'input')}, it has no entries."
    return Figure(canvas, caption, "An empty Jacobian.")
