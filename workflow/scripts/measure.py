from pathlib import Path

from pdscope.study.files import log_to
from pdscope.study.jobs import MeasureJob

log_to(snakemake.log[0])
job = MeasureJob.model_validate_json(Path(snakemake.input.job).read_bytes())
job.run(Path(snakemake.input.tracks), Path(snakemake.output.findings), Path(snakemake.output.page))
