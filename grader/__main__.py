"""`python -m grader` is the `jax4py` command."""

from grader.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
