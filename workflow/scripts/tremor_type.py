from pathlib import Path

from pdscope.study.files import log_to
from pdscope.tremor_type import jobs

log_to(snakemake.log[0])
job = getattr(jobs, snakemake.params.kind).model_validate_json(Path(snakemake.input.job).read_bytes())
job.run(Path(snakemake.output[0]), snakemake.threads)
