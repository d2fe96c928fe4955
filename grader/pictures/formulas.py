"""An operation, written the way a student would write it."""

from typing import Any

from jax4py.core import Shape

INFIX = {
    "add": "+",
    "subtract": "−",
    "multiply": "*",
    "divide": "/",
    "power": "^",
    "matmul": "@",
    "equal": "==",
    "not_equal": "≠",
    "less": "<",
    "less_equal": "≤",
    "greater": ">",
    "greater_equal": "≥",
}
FAMILIAR = {
    "absolute": "abs",
    "convert": "astype",
    "norm_root": "sqrt",
    "reduce_max": "max",
    "reduce_min": "min",
    "reduce_sum": "sum",
    "select": "where",
}
SUPERSCRIPT = str.maketrans("−0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def formula(operation: str, operands: list[str]) -> str:
    if operation == "negative" and len(operands) == 1:
        return f"−{operands[0]}"
    if operation in INFIX and len(operands) == 2:
        left, right = (f"({text})" if text.startswith("−") else text for text in operands)
        if operation == "power" and operands[1].removeprefix("−").isdecimal():
            return left + operands[1].translate(SUPERSCRIPT)
        return f"{left} {INFIX[operation]} {right}"
    if operation == "square" and len(operands) == 1:
        return f"{operands[0]}²"
    return f"{FAMILIAR.get(operation, operation)}({', '.join(operands)})"


def suffix(operation: str, params: dict, before: Shape, after: Shape) -> str:
    """What follows an array's name to show that its entries were moved, such as `.T`."""
    if operation == "slice":
        parts = list(map(_index, params["slices"]))
        return "" if set(parts) <= {":"} else f"[{', '.join(parts)}]"
    if operation == "transpose":
        return ".T" if len(before) == 2 else f".transpose{params['axes']}"
    if operation == "reshape" and _without_ones(before) != _without_ones(after):
        return f".reshape({', '.join(map(str, after))})"
    if operation == "reshape" and len(after) > len(before) and after[-1] == 1:
        return f"[{', '.join('None' if size == 1 else ':' for size in after)}]"
    return ""


def _without_ones(shape: Shape) -> list[int]:
    return [size for size in shape if size != 1]


def _index(part: Any) -> str:
    if not isinstance(part, slice):
        return str(part)
    bounds = ["" if bound is None else str(bound) for bound in (part.start, part.stop, part.step)]
    return ":".join(bounds[:2] if part.step in (None, 1) else bounds)
