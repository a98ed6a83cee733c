"""Failures that are the input's doing. Their messages are written for users."""


class InputError(Exception):
    """A file, setting or option cannot be used as it is."""


class Unmeasurable(InputError):
    """A recording cannot be measured, and trying again would not help."""
