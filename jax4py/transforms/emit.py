"""Turning a program into the source of a plain NumPy function, and compiling that.

The source has one line per equation. Large temporaries are overwritten or freed as soon as they
are dead. Only arrays made during a call are ever overwritten, so results are safe to keep.
"""

import itertools
import math
import textwrap
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from jax4py import dtypes
from jax4py.core import LARGE, Var
from jax4py.program import Atom, Equation, Program, variables
from jax4py.simplify import identity, simplify


class Emitter:
    """The source of one plan: constants, then the bodies of its loops, then the plan itself."""

    def __init__(self) -> None:
        self.constants: list[str] = []
        self.functions: list[str] = []
        self.namespace: dict[str, Any] = {"np": np}
        self.names: dict[Any, str] = {}
        self.counters = {prefix: itertools.count(1) for prefix in ("c", "v", "body", "helper")}
        self.reserved: set[str] = set()

    def new_name(self, prefix: str) -> str:
        names = (f"{prefix}{number}" for number in self.counters[prefix])
        return next(name for name in names if name not in self.reserved)

    def use(self, x: Atom, among_scalars: bool = False) -> str:
        """The name of a variable or a constant."""
        if type(x) is Var:
            return self.names[x]
        key = (identity(x), among_scalars)
        if key not in self.names:
            name = self.names[key] = self.new_name("c")
            # NumPy is quickest when scalars meet scalars, and arrays meet arrays.
            value = np.asarray(x.value)
            self.namespace[name] = value[()] if among_scalars else value
            if not 0 < x.size <= 8 or x.dtype.kind == "V":
                self.constants.append(f"# {name} is a constant {dtypes.short(x)}")
            elif among_scalars:
                self.constants.append(f"{name} = np.{x.dtype}({literal(value)})")
            else:
                self.constants.append(f"{name} = np.array({literal(value)}, np.{x.dtype})")
        return self.names[key]

    def setting(self, value: Any) -> str:
        """The source of a primitive's parameter."""
        if isinstance(value, Program):
            return self.function(value, self.new_name("body"))
        if isinstance(value, tuple):
            return f"({', '.join(map(self.setting, value))}{',' * (len(value) == 1)})"
        if isinstance(value, np.dtype) and value.kind != "V":
            return f"np.{value}"
        if not isinstance(value, int | str | slice | None):
            name = self.new_name("helper")
            self.namespace[name] = value
            return name
        return repr(value)

    def expression(self, equation: Equation) -> str:
        primitive, inputs, _, params = equation
        scalars = not any(x.shape for x in inputs)
        operands = [self.use(x, scalars) for x in inputs]
        source = primitive.source(*inputs) if callable(primitive.source) else primitive.source
        settings = {key: self.setting(value) for key, value in params.items()}
        if source is None:
            name = f"{primitive.name}_" if primitive.name in self.reserved else primitive.name
            while self.namespace.setdefault(name, primitive.evaluate) is not primitive.evaluate:
                name += "_"
            keywords = [f"{key}={text}" for key, text in settings.items()]
            return f"{name}({', '.join(operands + keywords)})"
        if "slices" in params:
            settings["slices"] = ", ".join(map(slice_source, params["slices"]))
        return source.format(*operands, operands=", ".join(operands), **settings)

    def function(self, program: Program, name: str, arguments: Sequence[str] = ()) -> str:
        """Add the definition of a function that runs `program`, and return its name."""
        program = simplify(program)
        arguments = arguments or [self.new_name("v") for _ in program.inputs]
        kept = set(arguments)  # the caller holds these anyway
        self.names.update(zip(program.inputs, arguments, strict=True))
        lines = wrapped(f"def {name}(", arguments, "):", "")
        writable = private_buffers(program)
        vacant: list[str] = []  # names of large dead arrays: assigning to one frees the array
        for equation, dead in zip(program.equations, program.last_uses, strict=True):
            large = [var for var in dead if math.prod(var.shape) >= LARGE]
            spare = reusable(equation, [var for var in large if var in writable])
            freed = [self.names[var] for var in large if var in self.names and var is not spare]
            vacant += [name for name in freed if name not in kept]
            line = self.overwriting(equation, spare) if spare else self.assignment(equation, vacant)
            types = ", ".join(map(dtypes.short, equation.outputs))
            lines.append(f"    {line:<44}  # {types}" if types else f"    {line}")
        lines += wrapped("return [", [self.use(x) for x in program.outputs], "]", "    ")
        self.functions.append("\n".join(lines))
        return name

    def overwriting(self, equation: Equation, spare: Var) -> str:
        target = self.names[equation.outputs[0]] = self.names[spare]
        operands = ", ".join(map(self.use, equation.inputs))
        return f"np.{equation.primitive.evaluate.__name__}({operands}, out={target})"

    def assignment(self, equation: Equation, vacant: list[str]) -> str:
        expression = self.expression(equation)
        for var in equation.outputs:
            self.names[var] = vacant.pop() if vacant else self.new_name("v")
        targets = ", ".join(self.names[var] for var in equation.outputs)
        if equation.primitive.multiple_results:
            return f"[{targets}] = {expression}" if targets else expression
        return f"{targets} = {expression}"


def wrapped(opening: str, items: Sequence[str], closing: str, indent: str) -> list[str]:
    """A bracketed list, on one line if it fits."""
    text = ", ".join(items)
    if len(text) < 72:
        return [f"{indent}{opening}{text}{closing}"]
    inside = [f"{indent}    {line}" for line in textwrap.wrap(text, 80, break_long_words=False)]
    return [indent + opening, *inside, indent + closing]


def literal(value: np.ndarray) -> str:
    if value.shape:
        return f"[{', '.join(map(literal, value))}]"
    return str(value).replace("inf", "np.inf").replace("nan", "np.nan")


def slice_source(part: slice | int | None) -> str:
    if not isinstance(part, slice):
        return str(part)
    bounds = ["" if bound is None else str(bound) for bound in (part.start, part.stop, part.step)]
    return ":".join(bounds).removesuffix(":")


def private_buffers(program: Program) -> set[Var]:
    """The variables whose memory is made by this program and is seen through no other variable."""
    made, shared = set(), set()
    for primitive, inputs, outputs, _ in program.equations:
        if primitive.fresh:
            made.update(outputs)
        else:
            shared.update(variables(inputs))
    return made - shared


def reusable(equation: Equation, dead: list[Var]) -> Var | None:
    """A dead operand into which NumPy can write this equation's result."""
    if isinstance(equation.primitive.evaluate, np.ufunc):
        [result] = equation.outputs
        for var in dead:
            if var is not result and (var.shape, var.dtype) == (result.shape, result.dtype):
                return var
    return None


def compile_program(
    program: Program, name: str = "plan", arguments: Sequence[str] = ()
) -> tuple[Callable, str]:
    """A function on NumPy arrays that does what `program` does, and its source."""
    emitter = Emitter()
    emitter.reserved = {name, *arguments}
    emitter.function(program, name, arguments)
    functions = "\n\n".join(emitter.functions)
    exec(compile(functions, "<plan>", "exec"), emitter.namespace)
    source = "\n".join(emitter.constants) + "\n\n" + functions
    return emitter.namespace.pop(name), source.lstrip()
