"""What `jax4py check` and `jax4py grade` change inside a kernel before its first cell runs."""

NOTEBOOK_SEED = 0

#: Chooses the inputs on which exercises are tried.
seed: int = NOTEBOOK_SEED

#: False when nobody is watching: no widgets are built, and the journal is left alone.
interactive: bool = True
