"""The class of `jax4py demo`: `download` is what Canvas would give, of each `student`'s work."""
