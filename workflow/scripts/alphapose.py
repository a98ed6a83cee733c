from pathlib import Path

from pdscope.study.files import log_to
from pdscope.study.pose_jobs import AlphaPoseJob

log_to(snakemake.log[0])
job = AlphaPoseJob.model_validate_json(Path(snakemake.input.job).read_bytes())
magnified = Path(snakemake.input.magnified) if snakemake.input.magnified else None
job.run(Path(snakemake.output[0]), magnified, snakemake.threads)
