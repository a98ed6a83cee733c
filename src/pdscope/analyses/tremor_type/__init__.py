"""Tremor type and level from pose: the study of Zhang et al. 2024, and a variant that sees time."""
