"""The workflow's own costs, on generated videos.

python -m benchmarks.workflow speed                      # overhead, and two cores against one
python -m benchmarks.workflow scale --recordings 2742    # planning, a run with nothing to do, the report
"""

import argparse
import json
import tempfile
from pathlib import Path

from benchmarks.workflow import scale, speed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["speed", "scale"])
    parser.add_argument(
        "--recordings", type=int, help="24 for speed (a sixth of that with every step), else 2742"
    )
    parser.add_argument("--only", choices=list(speed.STUDIES), help="one of the two studies of `speed`")
    parser.add_argument("--planning-only", action="store_true", help="`scale` without DVC and the report")
    parser.add_argument("--seed", type=int, default=11)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if args.what == "scale":
            figures = scale.figures(Path(folder), args.recordings or 2742, args.seed, args.planning_only)
        else:
            figures = {
                name: study(Path(folder) / name, args.recordings or 24, args.seed)
                for name, study in speed.STUDIES.items()
                if args.only in (None, name)
            }
    print(json.dumps({"data": "generated"} | figures, indent=2))


if __name__ == "__main__":
    main()
