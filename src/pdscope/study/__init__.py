"""A study: its settings, its sheets, their checks, and the keys that keep its results fresh."""
