"""Run the user's own AlphaPose, which has a licence, a CUDA build and a Python of its own."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from pdscope.core.errors import InputError

SCRIPT = "scripts/demo_inference.py"
RESULTS = "alphapose-results.json"
_OUR_ENVIRONMENT = ("PYTHONPATH", "PYTHONHOME", "VIRTUAL_ENV")


def run_alphapose(folder: Path, command: list[str], video: Path, output: Path, threads: int = 1) -> None:
    """Run `command`, whose first word is AlphaPose's Python, in its checkout. It logs to standard error."""
    environment = {name: value for name, value in os.environ.items() if name not in _OUR_ENVIRONMENT} | {
        "PATH": f"{Path(command[0]).parent}{os.pathsep}{os.environ.get('PATH', '')}",
        "PYTHONPATH": str(folder.absolute()),
        "OMP_NUM_THREADS": str(threads),
    }
    with tempfile.TemporaryDirectory() as scratch:
        arguments = [*command, "--video", str(video.absolute()), "--outdir", scratch]
        status = subprocess.run(arguments, cwd=folder, env=environment, stdout=2, check=False).returncode
        # AlphaPose catches its own exceptions, and may then end well without having written anything.
        if status or not Path(scratch, RESULTS).is_file():
            raise InputError(f"AlphaPose failed on {video} (exit status {status}); its own output is above")
        shutil.copyfile(Path(scratch, RESULTS), output)
