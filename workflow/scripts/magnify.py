from pathlib import Path

from pdscope.study.files import log_to
from pdscope.study.pose_jobs import MagnifyJob

log_to(snakemake.log[0])
job = MagnifyJob.model_validate_json(Path(snakemake.input.job).read_bytes())
job.run(Path(snakemake.output[0]), snakemake.threads)
