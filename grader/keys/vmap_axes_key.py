"""Lesson 5. Each result is built by a plain loop over the examples."""

import numpy as np
from numpy import ndarray as Array

from grader import Key, Mistake

key = Key("vmap_axes", "Batching with vmap")


def shared(batch: Array, extra: Array) -> Array:
    return np.array([row + extra for row in batch])


def paired(batch: Array, extra: Array) -> Array:
    return np.array([row + extra[i] for i, row in enumerate(batch)])


def by_columns(batch: Array, extra: Array) -> Array:
    """One row of the result for each column of the batch."""
    return shared(batch.T, extra)


SHARED_AS_MAPPED = Mistake(
    "shared input treated as mapped",
    "You gave each example one entry of the second argument. Its axis is `None`, so every example "
    "gets all of it.",
)
MAPPED_AS_SHARED = Mistake(
    "mapped input treated as shared",
    "You gave every example the whole second argument. It is mapped, so example i gets only "
    "entry i.",
)
OUTPUT_AXIS = Mistake(
    "output axis ignored",
    "The examples' results are stacked along the wrong axis. `out_axes` alone says where they go, "
    "whichever axis they came from.",
)
CARTESIAN = Mistake(
    "Cartesian product",
    "You combined every row with every offset. Mapped inputs advance together, as in `zip`.",
    lambda batch, extra: batch[:, None] + extra[:, None],
)
REPEATED = Mistake(
    "summary repeated per row",
    "That is what an output axis of 0 would give. With `None`, the summary comes back once.",
)

SHARED_MISTAKES = [SHARED_AS_MAPPED.giving(paired)]
PAIRED_MISTAKES = [CARTESIAN, CARTESIAN.giving(lambda batch, extra: batch + extra[:, None, None])]

# 1. A shared input

key.reference("loop", "By a Python loop", shared)
key.reference("shared", "One bias for every row", shared, mistakes=SHARED_MISTAKES)
key.prediction(
    "new_bias",
    "Changing one entry of a shared input",
    "What is the result with this bias?",
    shared,
    explanation="Every row receives the whole bias, so one entry of the bias reaches one column "
    "of the result, in every row.",
    mistakes=SHARED_MISTAKES,
)
key.prediction(
    "inside",
    "The shape that the function sees",
    "What shape does `row` have inside the function?",
    lambda batch: batch.shape[1:],
    explanation="The mapped axis is hidden from the function, which sees a single example. It is "
    "called only once, though: the tracer carries all the rows behind that shape.",
    mistakes=[
        Mistake(
            "batch seen inside",
            "That is the shape outside. `vmap` takes the mapped axis away.",
            lambda batch: batch.shape,
        )
    ],
)

# 2. Two mapped inputs

key.reference("paired", "One offset for each row", paired, mistakes=PAIRED_MISTAKES)
key.prediction(
    "new_offset",
    "Changing one entry of a mapped input",
    "What is the result with these offsets?",
    paired,
    explanation="Each offset travels with one row, so it reaches every entry of that row and "
    "nothing else. Asking which entries move is a quick test of any choice of axes.",
    mistakes=PAIRED_MISTAKES,
)
key.prediction(
    "square_batch",
    "Mapped or shared, when both would fit",
    "What is the result?",
    paired,
    explanation="Row i gets entry i. With a square batch, sharing would also have run without an "
    "error, and given other numbers. Test batched code on sizes that differ.",
    mistakes=[MAPPED_AS_SHARED.giving(shared), CARTESIAN],
)

# 3. The output axis

key.reference(
    "out_axis",
    "Examples along axis 1",
    lambda batch, extra: shared(batch, extra).T,
    mistakes=[OUTPUT_AXIS.giving(shared)],
)
key.prediction(
    "out_shape",
    "Where the mapped axis lands",
    "What is the shape of the result?",
    lambda images, axis: np.moveaxis(images, 0, axis).shape,
    explanation="Start from one example's result, and insert the number of examples at the "
    "position that `out_axes` names. The other axes keep their order.",
    mistakes=[
        OUTPUT_AXIS.giving(lambda images: images.shape),
        Mistake(
            "examples put last",
            "Axes count from 0. In a result with three axes, the last is axis 2.",
            lambda images: np.moveaxis(images, 0, -1).shape,
        ),
    ],
)

# 4. Another input axis

key.reference(
    "columns",
    "Columns as examples",
    lambda batch, extra: by_columns(batch, extra).T,
    mistakes=[OUTPUT_AXIS.giving(by_columns)],
)
key.prediction(
    "columns_first",
    "Columns in, rows out",
    "What is the result? Type it row by row.",
    by_columns,
    explanation="The examples are still the columns, and each sum is the same as before. Only "
    "their place has changed: each example's result is now a row.",
    mistakes=[OUTPUT_AXIS.giving(lambda batch, extra: by_columns(batch, extra).T)],
)
key.prediction(
    "negative_axes",
    "Negative axes",
    "What is the result? Type it row by row.",
    lambda batch, extra: by_columns(batch, extra).T,
    explanation="The batch and the result both have two axes, so −1 means axis 1 in each. A "
    "negative axis is only another way to count; it reverses nothing.",
    mistakes=[OUTPUT_AXIS.giving(by_columns)],
)

# 5. Several results

key.reference("corrected", "The corrected rows", shared)
key.reference(
    "summary",
    "The summary",
    lambda extra: [extra.sum()],
    mistakes=[REPEATED.giving(lambda batch, extra: np.full((len(batch), 1), extra.sum()))],
)
key.prediction(
    "squared_summary",
    "Another summary",
    "What is the second result?",
    lambda extra: [np.sum(extra**2)],
    explanation="It is the sum of the bias's squared entries. No row takes part, so there is one "
    "such number however many rows there are.",
    mistakes=[
        REPEATED.giving(lambda batch, extra: np.full((len(batch), 1), np.sum(extra**2))),
        Mistake(
            "squared after summing",
            "Each entry is squared first, and then they are added.",
            lambda extra: [extra.sum() ** 2],
        ),
    ],
)
key.refusal("mapped_as_unmapped", "A mapped result declared unmapped", ValueError)

# 6. Lengths must agree

key.refusal("unequal_lengths", "Two rows with three offsets", ValueError)
key.prediction(
    "shared_instead",
    "Sharing the three offsets",
    "What is the result?",
    shared,
    explanation="Now each row gets all three numbers, one for each column. The error is gone, but "
    "this is a different calculation. Choose axes for what you mean, not to silence a message.",
    mistakes=SHARED_MISTAKES,
)
key.prediction(
    "other_axis",
    "Mapping two different axes",
    "Will this raise an error?",
    lambda: False,
    explanation="Both mapped axes have length 4, so there are four examples, and each adds a "
    "column of five to a row of five. The mapped lengths must agree; the axis numbers need not.",
)
key.prediction(
    "shared_key",
    "Noise from a shared key",
    "Do the two rows get the same noise?",
    lambda: True,
    explanation="A shared key is the same key for every example, so every draw is the same. For "
    "independent noise, map over `jax.random.split(key, 2)` with `in_axes=(0, 0)`.",
    mistakes=[SHARED_AS_MAPPED.giving(lambda: False)],
)

# Exercises


def table(rng: np.random.Generator, *shape: int) -> Array:
    return rng.uniform(-3, 3, shape).round(1)


def loss(w: Array, x: Array, y: Array) -> Array:
    return (w @ x - y) ** 2


def example_gradients(w: Array, xs: Array, ys: Array) -> Array:
    return np.array([2 * (x @ w - y) * x for x, y in zip(xs, ys, strict=True)])


def distances(a: Array, b: Array) -> Array:
    return np.array([[np.linalg.norm(p - q) for q in b] for p in a])


key.exercise(
    "apply_to_columns",
    "A function of each column",
    lambda matrix: np.cumsum(matrix, axis=0),
    inputs=lambda rng: {"matrix": table(rng, 3, int(rng.choice([2, 4])))},
    run=lambda function, jax, matrix: function(jax.numpy.cumsum, matrix),
    setting="g = jnp.cumsum",
    hints=[
        "Which axis do you walk along to go from one column to the next?",
        "There are two choices to make: where the examples come from, and where their results go.",
    ],
    mistakes=[
        OUTPUT_AXIS.giving(lambda matrix: np.cumsum(matrix, axis=0).T),
        Mistake(
            "rows mapped for columns",
            "That applies g to each row. Mapping axis 0 gives rows; mapping axis 1 gives columns.",
            lambda matrix: np.cumsum(matrix, axis=1),
        ),
    ],
)
key.exercise(
    "per_example_gradients",
    "One gradient for each example",
    example_gradients,
    inputs=lambda rng: {"w": table(rng, 3), "xs": table(rng, 4, 3), "ys": table(rng, 4)},
    run=lambda function, w, xs, ys: function(loss, w, xs, ys),
    setting="loss(w, x, y) = (w @ x - y)**2",
    hints=[
        "`jax.grad(loss)` is a function of one example, with the same three arguments as `loss`.",
        "Map that function. Which arguments change from one example to the next?",
    ],
    mistakes=[
        Mistake(
            "gradient of the total",
            "That adds the examples' gradients. Put `vmap` outside `grad`, not inside.",
            lambda w, xs, ys: example_gradients(w, xs, ys).sum(axis=0),
        ),
        Mistake(
            "loss for gradient",
            "Those are the examples' losses. Differentiate before you map.",
            lambda w, xs, ys: (xs @ w - ys) ** 2,
        ),
        Mistake(
            SHARED_AS_MAPPED.name,
            "`vmap` maps every argument unless you say otherwise, but all examples share `w`.",
            error="equally long",
        ),
        Mistake(
            "grad outside vmap",
            "A mapped loss has one output for each example. Map the gradient instead.",
            error="returns one number",
        ),
        OUTPUT_AXIS.giving(lambda w, xs, ys: example_gradients(w, xs, ys).T),
    ],
)
key.exercise(
    "all_distances",
    "Distances between all pairs",
    distances,
    inputs=lambda rng: {"a": table(rng, 3, 2), "b": table(rng, int(rng.choice([2, 4])), 2)},
    hints=[
        "First write the distance between two single points; `jnp.linalg.norm` helps.",
        "One `vmap` that shares the first point and maps the second gives a row of the answer.",
        "A second `vmap`, around the first, maps the first point and shares all of `b`.",
    ],
    mistakes=[
        Mistake(
            "squared distances",
            "Take the square root of each sum of squares.",
            lambda a, b: distances(a, b) ** 2,
        ),
        Mistake(
            "vmaps in the wrong order",
            "The outer `vmap` makes axis 0 of the result, so it should be the one that maps `a`.",
            lambda a, b: distances(b, a),
        ),
    ],
)
