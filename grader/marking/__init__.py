"""Deciding whether an answer is right, and if not, which mistake it is.

Nothing here needs a kernel or the engine: the notebook, `check` and `grade` all call this code.
"""
