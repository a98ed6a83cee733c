from pathlib import Path

from pdscope.severity.cropping import CropJob
from pdscope.study.files import log_to

log_to(snakemake.log[0])
job = CropJob.model_validate_json(Path(snakemake.input.job).read_bytes())
job.run(Path(snakemake.input.tracks), Path(snakemake.output.clips), snakemake.threads)
