"""Render a suite: python -m benchmarks.clips --seed 1 --count 30"""

import argparse
from pathlib import Path

from benchmarks.clips.suite import CACHE, suite

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--seed", type=int, required=True)
parser.add_argument("--count", type=int, default=30)
parser.add_argument("--folder", type=Path, default=CACHE)
for clip in suite(**vars(parser.parse_args())):
    print(clip.path, clip.label)
