"""Rerun the benchmarks of docs/benchmarks.md, one at a time: all, or those whose names begin as given.

python -m benchmarks [NAME...]
"""

import subprocess
import sys
import tempfile

RUNS = """
accuracy
kiel_frequency
assess_speed
assess_speed --memory
shortform
shortform --memory
shortform --demo
inputs
severity_learning --seed 8663 --folder {scratch}
severity_learning --seed 8663 --folder {scratch} --leak
severity_speed --seed 41
severity_memory
tremor_type.magnification
tremor_type.assess
tremor_type.folds
tremor_type.accuracy
tremor_type.leak
workflow speed
workflow scale
workflow scale --recordings 27420 --planning-only
"""


def main(names: list[str]) -> None:
    chosen = [run for run in RUNS.strip().splitlines() if run.startswith(tuple(names) or "")]
    if not chosen:
        sys.exit(f"No benchmark has such a name. They are:{RUNS}")
    failed = []
    with tempfile.TemporaryDirectory() as scratch:
        for run in chosen:
            print(f"\n## {run}", flush=True)
            module, *options = (word.format(scratch=scratch) for word in run.split())
            if subprocess.run([sys.executable, "-m", f"benchmarks.{module}", *options]).returncode:
                failed.append(run)
    if failed:
        sys.exit(f"These failed: {'; '.join(failed)}")


if __name__ == "__main__":
    main(sys.argv[1:])
