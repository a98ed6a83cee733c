from pathlib import Path

from pdscope.study.files import log_to
from pdscope.study.jobs import TrackJob

log_to(snakemake.log[0])
job = TrackJob.model_validate_json(Path(snakemake.input.job).read_bytes())
job.run(Path(snakemake.output.tracks), snakemake.threads)
