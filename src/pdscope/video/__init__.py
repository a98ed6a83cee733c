"""Video files as timed, upright frames."""
