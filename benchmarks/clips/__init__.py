"""Seeded suites of generated 1080p clips with known truth, cached on disk."""

from benchmarks.clips.suite import Clip, load, suite

__all__ = ["Clip", "load", "suite"]
