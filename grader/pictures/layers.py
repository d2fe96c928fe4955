"""Lay a graph out in rows, top to bottom, so that no edge passes behind a box.

An edge that skips a row gets a narrow lane there. Each row is then ordered by where its
neighbours are, which removes most crossings.
"""

import itertools
from collections import Counter, defaultdict
from statistics import fmean

MOST_IN_A_ROW = 5
GAP = 24

#: A node and a row: the node's own box, or a lane for the edges that leave it.
Slot = tuple[int, int]


def assign_rows(parents: list[list[int]], last: set[int]) -> list[int]:
    """The row of each node. Parents come before their children, and `last` sink to the bottom."""
    rows = [0] * len(parents)
    filled: Counter[int] = Counter()

    def place(node: int, row: int) -> None:
        while row and filled[row] >= MOST_IN_A_ROW:
            row += 1
        rows[node] = row
        filled[row] += 1

    for node, above in enumerate(parents):
        if node not in last:
            place(node, max((rows[parent] + 1 for parent in above), default=0))
    bottom = max(filled, default=-1) + 1
    for node in sorted(last):
        place(node, bottom)
    return rows


def assign_centres(
    parents: list[list[int]], rows: list[int], widths: list[float]
) -> dict[Slot, float]:
    """The horizontal centre of every box and lane, with the leftmost edge at zero."""
    slots: dict[int, list[Slot]] = defaultdict(list)
    above: dict[Slot, list[Slot]] = defaultdict(list)
    for node, row in enumerate(rows):
        slots[row].append((node, row))
        for parent in parents[node]:
            route = [(parent, lane) for lane in range(rows[parent], row)] + [(node, row)]
            for upper, lower in itertools.pairwise(route):
                above[lower].append(upper)
                if lower not in slots[lower[1]]:
                    slots[lower[1]].append(lower)

    def width(slot: Slot) -> float:
        return widths[slot[0]] if rows[slot[0]] == slot[1] else 0

    centres: dict[Slot, float] = {}
    for row in sorted(slots):
        wanted = {slot: fmean([centres[s] for s in above[slot]] or [0]) for slot in slots[row]}
        # The inputs and the outputs keep their own order.
        order = slots[row] if row in (0, max(slots)) else sorted(wanted, key=wanted.__getitem__)
        edge = 0.0
        for slot in order:
            centres[slot] = edge + width(slot) / 2
            edge += width(slot) + GAP
        shift = round(fmean(wanted[slot] - centres[slot] for slot in order))
        for slot in order:
            centres[slot] += shift
    left = min((centre - width(slot) / 2 for slot, centre in centres.items()), default=0)
    return {slot: centre - left for slot, centre in centres.items()}
