"""One module for each `jax4py` command.

A module's docstring is its help, `add_arguments(parser)` declares its options, and `run(args)`
returns its exit code. Anything heavy is imported inside `run`, so that `--help` answers at once.
"""
