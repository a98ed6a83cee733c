from pathlib import Path

from pdscope.study.files import log_to

log_to(snakemake.log[0])
snakemake.params.job.resample(Path(snakemake.output[0]), snakemake.threads)
snakemake.params.job.require_planned(snakemake.output[0])
