from pathlib import Path

from pdscope.analyses.tremor_type import jobs
from pdscope.study.files import log_to

log_to(snakemake.log[0])
job = getattr(jobs, snakemake.params.kind).model_validate_json(Path(snakemake.input.job).read_bytes())
job.run(Path(snakemake.output[0]), snakemake.threads)
