"""The measured tremor of a whole cohort: its table, and the comparisons that it allows."""
