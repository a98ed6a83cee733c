from pathlib import Path

from pdscope.study.files import log_to
from pdscope.study.poses import PoseJob

log_to(snakemake.log[0])
job = PoseJob.model_validate_json(Path(snakemake.input.job).read_bytes())
job.run(Path(snakemake.output.poses), snakemake.threads)
