"""Turn the steps that a function took into the graph that a student would draw by hand.

Steps that only move numbers about get no node: they become part of how the next operation reads
its operand. An input that is only read entry by entry is split into its entries, and so is an
output that is only stacked up from them.
"""

import itertools
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

import jax4py.numpy as jnp
from grader.pictures.flows import Node, Place
from grader.pictures.formulas import formula, suffix
from grader.pictures.labels import entry_name, numbers
from grader.pictures.layers import MOST_IN_A_ROW
from grader.pictures.leaves import InputNames, leaf_names, require_a_float
from grader.pictures.watching import Step, value_of, watch
from jax4py import tree
from jax4py.core import Array
from jax4py.primitives.indexing import positions

MOVES = {"reshape", "broadcast", "slice", "transpose"}
#: Names for intermediate values, without those that suggest a function, a constant or an input.
LETTERS = "abcdhkmnqrst"


@dataclass(frozen=True, eq=False)
class Reading:
    """An operand, as a step that computes something and the moves made since."""

    source: Step
    moves: tuple[Step, ...] = ()
    #: Set if the moves start from this one entry of the source.
    entry: int | None = None
    shape: tuple[int, ...] = ()

    def of(self, value: Array) -> Array:
        """Read the source's value, or just the entry's if that is all there is."""
        if self.entry is not None:
            picked = jnp.ravel(value)[self.entry] if value.shape else value
            value = jnp.reshape(picked, self.shape)
        for move in self.moves:
            value = move.again(value, *move.operands[1:])
        return value

    @property
    def suffix(self) -> str:
        return "".join(
            suffix(move.primitive.name, move.params, move.operands[0].shape, move.shape)
            for move in self.moves
            if move.size > 1
        )


Operand = Reading | Array


def record(
    f: Callable[..., Any], args: tuple[Any, ...], names: Sequence[str] | None
) -> tuple[list[Node], Any]:
    """The nodes, with inputs first and parents before children, and the function's result."""
    require_a_float(args)
    input_names = InputNames(f, args, names)
    steps, result = watch(f, args)
    inputs = [step for step in steps if step.primitive is None]

    readings: dict[int, Reading] = {}
    for step in steps:
        moved = _only_moves(step)
        readings[id(step)] = (
            _moved(readings[id(step.operands[0])], step) if moved else Reading(step)
        )

    def read(x: Array) -> Operand:
        return readings.get(id(x), x)

    outputs = list(_outputs(result, read))
    # Backwards, so that a step is kept only if something kept reads it.
    used = [operand for _, _, operand in outputs if isinstance(operand, Reading)]
    uses = Counter(id(reading.source) for reading in used)
    operations = []
    for step in reversed(steps):
        if step.primitive is not None and uses[id(step)]:
            operations.append(step)
            more = [x for x in map(read, step.operands) if isinstance(x, Reading)]
            uses.update(id(reading.source) for reading in more)
            used += more

    graph = _Graph(input_names)
    for leaf, step in enumerate(inputs):
        graph.add_input(leaf, step, {each.entry for each in used if each.source is step})
    # An operation that is used for nothing but one output is that output.
    finals = {
        id(operand.source)
        for _, _, operand in outputs
        if isinstance(operand, Reading) and _is_plain(operand) and uses[id(operand.source)] == 1
    }
    letters = _letters({node.name for node in graph.nodes})
    for step in reversed(operations):
        if id(step) not in finals:
            graph.add_step(next(letters), step, list(map(read, step.operands)))
    for name, place, operand in outputs:
        if isinstance(operand, Reading) and id(operand.source) in finals:
            graph.add_step(name, operand.source, list(map(read, operand.source.operands)))
        else:
            graph.add_copy(name, operand)
        graph.nodes[-1].output = place
    return graph.nodes, tree.map(value_of, result)


def _only_moves(step: Step) -> bool:
    if step.primitive is None or not step.operands or not isinstance(step.operands[0], Step):
        return False
    name = step.primitive.name
    if name == "gather":
        return step.size == 1 and not any(isinstance(x, Step) for x in step.operands[1:])
    return name in MOVES or (name == "convert" and step.dtype == step.operands[0].dtype)


def _moved(reading: Reading, move: Step) -> Reading:
    reading = replace(reading, moves=(*reading.moves, move))
    if move.size != 1 or reading.source.size == 1:
        return reading
    # Making the same moves on each entry's position tells which entry is left.
    entry = np.asarray(reading.of(positions(reading.source.shape))).item()
    return Reading(reading.source, entry=int(entry), shape=move.shape)


def _is_plain(reading: Reading) -> bool:
    """Is this all of an operation's result, in its own order?"""
    same_size = all(move.size == reading.source.size for move in reading.moves)
    whole = reading.entry is None and same_size and not reading.suffix
    return whole and reading.source.primitive is not None


def _outputs(result: Any, read: Callable[[Array], Operand]) -> Iterator[tuple[str, Place, Operand]]:
    named = zip(leaf_names("output", result), tree.leaves(result), strict=True)
    for leaf, (name, value) in enumerate(named):
        operand = read(value)
        if isinstance(operand, Reading) and _is_plain(operand) and _is_short_stack(operand.source):
            for entry, part in enumerate(operand.source.operands):
                yield entry_name(name, value.shape, entry), (leaf, entry), read(part)
        else:
            yield name, (leaf, None), operand


def _is_short_stack(step: Step) -> bool:
    scalars = all(part.size == 1 for part in step.operands)
    return step.primitive.name == "concatenate" and scalars and step.size <= MOST_IN_A_ROW


def _letters(taken: set[str]) -> Iterator[str]:
    for lap in itertools.count(1):
        names = (f"{letter}{lap if lap > 1 else ''}" for letter in LETTERS)
        yield from (name for name in names if name not in taken)


class _Graph:
    """The nodes so far, and which of them holds each step."""

    def __init__(self, input_names: InputNames) -> None:
        self.nodes: list[Node] = []
        self._input_names = input_names
        self._homes: dict[tuple[int, int | None], int] = {}

    def add_input(self, leaf: int, step: Step, entries_read: set[int | None]) -> None:
        entries: list[int | None] = [None]
        if entries_read and None not in entries_read:
            few = step.size <= MOST_IN_A_ROW
            entries = [i for i in range(step.size) if few or i in entries_read]
        for entry in entries:
            value = step.value if entry is None else jnp.ravel(step.value)[entry]
            self._homes[id(step), entry] = len(self.nodes)
            self.nodes.append(Node(self._input_names(leaf, entry), value, input=(leaf, entry)))

    def add_step(self, name: str, step: Step, operands: list[Operand]) -> None:
        self._homes[id(step), None] = len(self.nodes)
        written = list(map(self._write, operands))
        if step.primitive.name == "matmul" and step.ndim < 2:
            written[1] = written[1].removesuffix("[:, None]")
        self._add(name, formula(step.operation, written), step.value, step.again, operands)

    def add_copy(self, name: str, operand: Operand) -> None:
        value = operand.of(operand.source.value) if isinstance(operand, Reading) else operand
        shape = () if value.size == 1 else value.shape

        def copy(x: Array) -> Array:
            return jnp.reshape(x, shape)

        self._add(name, self._write(operand), copy(value), copy, [operand])

    def _add(
        self, name: str, written: str, value: Array, operation: Callable, operands: list[Operand]
    ) -> None:
        parents = sorted({self._home(x) for x in operands if isinstance(x, Reading)})

        def compute(*values: Array) -> Array:
            given = dict(zip(parents, values, strict=True))
            return operation(
                *(x.of(given[self._home(x)]) if isinstance(x, Reading) else x for x in operands)
            )

        self.nodes.append(Node(name, value, written, parents, compute))

    def _home(self, reading: Reading) -> int:
        key = (id(reading.source), reading.entry)
        return self._homes[key if key in self._homes else (key[0], None)]

    def _write(self, operand: Operand) -> str:
        if not isinstance(operand, Reading):
            constant = np.asarray(operand)
            if constant.size > 4:
                return "constants"
            return numbers(constant.item() if constant.size == 1 else constant)
        node = self.nodes[self._home(operand)]
        name = node.name
        if operand.entry is not None and node.input:
            name = self._input_names(node.input[0], operand.entry)
        elif operand.entry is not None:
            name = entry_name(name, node.value.shape, operand.entry)
        return name + operand.suffix
