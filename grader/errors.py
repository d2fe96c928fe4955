"""The error that means "this input cannot be used", as opposed to a fault of ours."""


class UsageError(Exception):
    """Its message names the cause. The command line prints it without a traceback and exits 2."""
