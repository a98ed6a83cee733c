from pathlib import Path

from pdscope.study import pose_jobs
from pdscope.study.files import log_to

log_to(snakemake.log[0])
job = getattr(pose_jobs, snakemake.params.kind).model_validate_json(Path(snakemake.input.job).read_bytes())
job.run(Path(snakemake.output[0]), snakemake.threads)
