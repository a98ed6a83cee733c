"""Tremor from video: track, scale, measure, rate."""
