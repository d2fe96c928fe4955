"""Making the tracers that a custom function closes over into arguments.

A custom rule runs later than the call that it belongs to, perhaps after an enclosing `vmap` or
`jit` has finished. By then a tracer in its closure must be replaced by what it stands for.
"""

import contextvars
import functools
import gc
import types
from collections.abc import Callable, Sequence
from typing import Any

from jax4py.core import Array, Tracer
from jax4py.program import record

REACH = 8  # how many references deep to look
WIDTH = 256  # a longer list or dict is taken for data: searching it at every call would be slow
HOLDERS = (types.CellType, types.MethodType, functools.partial)

# The ids of finished tracers that are being replaced just now, and so still count as live.
REPLACING: contextvars.ContextVar[frozenset] = contextvars.ContextVar("ids", default=frozenset())


def closed_over(*roots: Any) -> list[Array]:
    """The live tracers that these functions hold. A rule cannot be run just to find out."""
    found: list[Array] = []
    seen, level = set(), list(roots)
    for _ in range(REACH):
        further: list[Any] = []
        for item in level:
            if id(item) in seen:
                continue
            seen.add(id(item))
            if isinstance(item, Tracer):
                if not item.owner.finished or id(item) in REPLACING.get():
                    found.append(item)
            elif isinstance(item, types.FunctionType):
                further += [*(item.__closure__ or ()), item.__defaults__, item.__kwdefaults__]
            elif isinstance(item, tuple | list | dict):
                further += gc.get_referents(item) if len(item) <= WIDTH else []
            elif isinstance(item, HOLDERS):
                further += gc.get_referents(item)
            elif not isinstance(item, types.ModuleType | type):
                further += getattr(item, "__dict__", {}).values()
        level = further
    return found


def call_replacing(
    fun: Callable, args: Sequence[Array], captured: Sequence[Array], values: Sequence[Array]
) -> list[Array]:
    """Call a flat function as if it closed over `values` where it closes over `captured`."""
    if all(old is new for old, new in zip(captured, values, strict=True)):
        return fun(*args)
    replacements = {id(old): new for old, new in zip(captured, values, strict=True)}
    token = REPLACING.set(REPLACING.get().union(replacements))
    try:
        program, used = record(fun, args, "a custom rule's caller")
    finally:
        REPLACING.reset(token)
    return program(*[replacements.get(id(x), x) for x in used], *args)
