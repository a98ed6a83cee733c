"""Where the package's and a study's files lie. A study's paths are relative to its folder."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]
# A wheel holds the Snakefile, params.yaml and workflow/ in the package. A checkout has them at its top.
PROJECT = PACKAGE / "project" if (PACKAGE / "project").is_dir() else PACKAGE.parents[1]
WORKFLOW = PROJECT / "workflow"

PARAMS = Path("params.yaml")
RESULTS = Path("results")
STORE = RESULTS / "store"  # each step's product, as STAGE/RULE/KEY
SCRATCH = RESULTS / "scratch"  # this machine's bookkeeping; safe to delete between runs
JOBS = SCRATCH / "jobs"
CHECKPOINTS = SCRATCH / "checkpoints"
