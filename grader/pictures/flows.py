"""The chain rule on a graph, one node at a time: tangents forward and cotangents back."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

import jax4py as jax
import jax4py.numpy as jnp
from grader.pictures.leaves import is_float

#: Which leaf of a tree a node stands for, and which entry of it (None for the whole leaf).
Place = tuple[int, int | None]


@dataclass
class Node:
    """An input, or one operation on earlier nodes."""

    name: str
    value: Any
    #: The operation in terms of its parents' names, such as `u * v`.
    formula: str = ""
    parents: list[int] = field(default_factory=list)
    #: Takes the parents' values and returns this node's.
    compute: Callable[..., Any] = lambda: None
    input: Place | None = None
    output: Place | None = None


def push_forward(nodes: list[Node], tangent_leaves: list[Any]) -> list[Any]:
    """Every node's tangent, or None for a node of integers or booleans."""
    tangents: list[Any] = []
    for node in nodes:
        moving = _differentiable_parents(nodes, node)
        if node.input:
            tangents.append(_part(tangent_leaves, node.input, node))
        elif moving:
            values = tuple(nodes[i].value for i in moving)
            incoming = tuple(tangents[i] for i in moving)
            tangents.append(jax.jvp(_local(nodes, node, moving), values, incoming)[1])
        else:
            tangents.append(_zero(node))
    return tangents


def pull_back(nodes: list[Node], cotangent_leaves: list[Any]) -> list[Any]:
    """Every node's cotangent, or None for a node of integers or booleans."""
    cotangents = [
        _part(cotangent_leaves, node.output, node) if node.output else None for node in nodes
    ]
    for index, node in reversed(list(enumerate(nodes))):
        # A node that no weight reaches sends nothing, as zero times an infinite slope is NaN.
        if cotangents[index] is not None:
            for parent, share in _shares(nodes, node, cotangents[index]).items():
                so_far = cotangents[parent]
                cotangents[parent] = share if so_far is None else so_far + share
    pairs = zip(nodes, cotangents, strict=True)
    return [_zero(node) if cotangent is None else cotangent for node, cotangent in pairs]


def slopes(nodes: list[Node], node: Node) -> dict[int, float]:
    """The partial derivative by each parent, for a node whose every slope is one number."""
    if any(np.ndim(other.value) for other in [node, *(nodes[i] for i in node.parents)]):
        return {}
    shares = _shares(nodes, node, jnp.ones_like(node.value))
    return {parent: float(share) for parent, share in shares.items()}


def _shares(nodes: list[Node], node: Node, cotangent: Any) -> dict[int, Any]:
    moving = _differentiable_parents(nodes, node)
    if not moving:
        return {}
    _, pullback = jax.vjp(_local(nodes, node, moving), *(nodes[i].value for i in moving))
    return dict(zip(moving, pullback(cotangent), strict=True))


def _differentiable_parents(nodes: list[Node], node: Node) -> list[int]:
    return [i for i in node.parents if is_float(node.value) and is_float(nodes[i].value)]


def _local(nodes: list[Node], node: Node, moving: list[int]) -> Callable[..., Any]:
    """The node's operation as a function of the `moving` parents alone."""

    def operation(*values: Any) -> Any:
        given = dict(zip(moving, values, strict=True))
        return node.compute(*(given.get(i, nodes[i].value) for i in node.parents))

    return operation


def _zero(node: Node) -> Any:
    return jnp.zeros_like(node.value) if is_float(node.value) else None


def _part(leaves: list[Any], place: Place, node: Node) -> Any:
    if not is_float(node.value):
        return None
    leaf, entry = place
    whole = np.asarray(leaves[leaf])
    part = whole if entry is None else whole.flat[entry]
    return jnp.asarray(np.reshape(part, node.value.shape), node.value.dtype)
