"""`vmap` in three bands: split the inputs, apply the function, and stack the results."""

import itertools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from grader import settings
from grader.pictures.batching import Axes, Batch, Named, rank, run_batch
from grader.pictures.canvas import HUES, INK, MUTED, ORANGE, RULE, SMALL, Canvas, text_width
from grader.pictures.figure import Control, Figure, show
from grader.pictures.labels import argument_names, count, function_name, numbers, shorten
from grader.pictures.tiles import LETTERS, MOST, Tiles

#: Where each band's drawing starts, to the right of its heading.
LEFT = 130
#: Beyond this many choices of input axes, only the cell's own is run and drawn.
MOST_CHOICES = 81
MOST_ARRAYS = 6


def mapping(
    f: Callable[..., Any],
    *args: Any,
    in_axes: Any = 0,
    out_axes: int = 0,
    names: Sequence[str] | None = None,
) -> None:
    """Draw which entries travel together through `vmap(f, in_axes, out_axes)(*args)`."""
    names = argument_names(f, len(args)) if names is None else list(map(str, names))
    if len(names) != len(args):
        raise ValueError(f"names must have a name for each of {count(len(args), 'argument')}.")
    own_axes = _one_axis_each(in_axes, args, names)
    if not isinstance(out_axes, int):
        raise TypeError(f"This picture takes one whole number as out_axes, not {out_axes!r}.")

    choices = [[*range(rank(arg)), None] for arg in args]
    if not settings.interactive or np.prod([len(axes) for axes in choices]) > MOST_CHOICES:
        choices = [[axis] for axis in own_axes]
    batches = {axes: run_batch(f, args, names, axes) for axes in itertools.product(*choices)}

    controls = [
        Control(f"in_axes for {name}", {str(axis): axis for axis in axes}, own)
        for name, axes, own in zip(names, choices, own_axes, strict=True)
    ]
    own_rank = _result_rank(batches[own_axes])
    own_out = out_axes + own_rank if -own_rank <= out_axes < 0 else out_axes
    outs = sorted({own_out, *range(max(map(_result_rank, batches.values())))})
    controls.append(Control("out_axes", {str(axis): axis for axis in outs}, own_out))
    show(lambda *axes: _draw(function_name(f), batches[axes[:-1]], axes[-1]), *controls)


def _one_axis_each(in_axes: Any, args: tuple[Any, ...], names: list[str]) -> Axes:
    """The input axes as vmap reads them, counted from the front."""
    axes = in_axes if isinstance(in_axes, Sequence) else [in_axes] * len(args)
    if len(axes) != len(args) or not all(isinstance(axis, int | None) for axis in axes):
        raise ValueError(
            f"This picture takes a whole number or None for each of {count(len(args), 'argument')}"
            f", but in_axes is {in_axes!r}."
        )
    for name, arg, axis in zip(names, args, axes, strict=True):
        if axis is not None and not -rank(arg) <= axis < rank(arg):
            raise ValueError(f"{name} has no axis {axis} to map. Use None to share all of it.")
    pairs = zip(axes, args, strict=True)
    return tuple(None if axis is None else axis % rank(arg) for axis, arg in pairs)


def _result_rank(batch: Batch) -> int:
    return min((len(tiles.shape) for _, tiles in batch.outputs), default=0)


def _moved(tiles: Tiles, axis: int) -> Tiles:
    """The same examples, stacked along another axis."""
    shape = list(tiles.shape[1:])
    shape.insert(axis, tiles.shape[0])
    return Tiles(np.moveaxis(tiles.corner, 0, axis), tuple(shape), axis)


def _draw(name: str, batch: Batch, out_axis: int) -> Figure:
    canvas = Canvas()
    _heading(canvas, 0, "1. Split", "into examples")
    rules = [_draw_arrays(canvas, 0, batch.inputs, "split along")]
    problem = batch.problem
    if batch.size is not None:
        _heading(canvas, rules[-1] + 12, "2. Apply", "to each example")
        rules.append(_draw_calls(canvas, rules[-1] + 12, name, batch))
    if not problem and not 0 <= out_axis < _result_rank(batch):
        last = _result_rank(batch) - 1
        problem = f"The result has no axis {out_axis} to stack along: its last is axis {last}."

    top = rules[-1] + 12
    alt = " ".join(
        _in_words(called, tiles, "split") for called, tiles in batch.inputs[:MOST_ARRAYS]
    )
    if problem:
        canvas.text(
            0, top + 10, "✕ With these axes, vmap fails", ORANGE.strong, anchor="start", bold=True
        )
        caption = problem
        alt += " With these axes, vmap fails."
    else:
        stacked = [(called, _moved(tiles, out_axis)) for called, tiles in batch.outputs]
        _heading(canvas, top, "3. Stack", "the results")
        _draw_arrays(canvas, top, stacked, "stacked along")
        caption = _caption(batch, out_axis)
        alt += " " + " ".join(_in_words(*named, "stacked") for named in stacked[:MOST_ARRAYS])
    right = max(600, canvas.width - 2 * canvas.MARGIN)
    for y in rules:
        canvas.line([(0, y), (right, y)], RULE)
    return Figure(canvas, caption, f"A diagram of vmap applied to {name}. {alt}")


def _heading(canvas: Canvas, top: float, title: str, subtitle: str) -> None:
    canvas.text(0, top + 10, title, anchor="start", bold=True)
    canvas.text(16, top + 28, subtitle, MUTED, anchor="start", size=SMALL)


def _draw_arrays(canvas: Canvas, top: float, arrays: Named, verb: str) -> float:
    """Draw them side by side, each under its name, and return where the band ends."""
    x, height = float(LEFT), 0
    for name, tiles in arrays[:MOST_ARRAYS]:
        role = "shared" if tiles.axis is None else f"{verb} axis {tiles.axis}"
        note = f"shape {tiles.shape}, {role}"
        canvas.text(x, top + 10, shorten(name), anchor="start", bold=True)
        canvas.text(x, top + 28, note, MUTED, anchor="start", size=SMALL)
        tiles.draw(canvas, x, top + 42)
        x += round(max(tiles.width, text_width(note, SMALL), text_width(shorten(name)))) + 28
        height = max(height, tiles.height)
    if len(arrays) > MOST_ARRAYS:
        canvas.text(x, top + 10, f"and {len(arrays) - MOST_ARRAYS} more", MUTED, anchor="start")
    return top + 42 + height + 14


def _draw_calls(canvas: Canvas, top: float, name: str, batch: Batch) -> float:
    """One line for each example, such as `A  add( [1 2], [3 4] ) = [4 6]`."""
    size = batch.size or 0
    calls = [_call(name, batch, which) for which in range(min(size, MOST))]
    # Every call has the same parts, so giving each part its widest width lines them up.
    widths = [max(map(_width, parts)) for parts in zip(*calls, strict=True)]
    y = top
    for which, parts in enumerate(calls):
        height = max(part.height for part in parts if isinstance(part, Tiles))
        middle = y + height / 2
        canvas.text(LEFT + 7, middle, LETTERS[which], HUES[which].strong, size=SMALL, bold=True)
        x = LEFT + 26
        for part, width in zip(parts, widths, strict=True):
            if isinstance(part, Tiles):
                part.draw(canvas, x, middle - part.height / 2)
            else:
                canvas.text(x + width / 2, middle, part, INK)
            x += width + 3
        y += height + 8
    if size > MOST or not size:
        words = f"and {size - MOST:,} more" if size else "no examples"
        canvas.text(LEFT, y + 8, words, MUTED, anchor="start", size=SMALL)
        y += 24
    return max(y + 4, top + 48)


def _call(name: str, batch: Batch, which: int) -> list[Tiles | str]:
    def listed(arrays: Named) -> list[Tiles | str]:
        parts: list[Tiles | str] = []
        for _, tiles in arrays[:MOST_ARRAYS]:
            parts += [tiles.example(which), ","]
        return [*parts, "…"] if len(arrays) > MOST_ARRAYS else parts[:-1]

    ending = [")", " = ", *listed(batch.outputs)] if batch.outputs else [")", " fails "]
    return [f"{name}(", *listed(batch.inputs), *ending]


def _width(part: Tiles | str) -> int:
    return part.width if isinstance(part, Tiles) else round(text_width(part)) + 2


def _caption(batch: Batch, out_axis: int) -> str:
    pieces = {(1, 0): "entry", (2, 0): "row", (2, 1): "column"}
    parts = []
    for name, tiles in batch.inputs[:MOST_ARRAYS]:
        if tiles.axis is None:
            parts.append(f"all of “{name}”")
        else:
            piece = pieces.get((len(tiles.shape), tiles.axis), "slice")
            parts.append(f"one {piece} of “{name}”")
    return f"Each example gets {' and '.join(parts)}. The results stack along axis {out_axis}."


def _in_words(name: str, tiles: Tiles, verb: str) -> str:
    if tiles.axis is None:
        return f"{name}, of shape {tiles.shape}, is shared."
    values = f" = {numbers(tiles.corner, MOST**2)}" if tiles.corner.shape == tiles.shape else ""
    return f"{name}{values}, of shape {tiles.shape}, is {verb} along axis {tiles.axis}."
