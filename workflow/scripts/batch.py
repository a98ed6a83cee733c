from pdscope.study.batches import run_batch
from pdscope.study.files import log_to

log_to(snakemake.log[0])
run_batch(snakemake.input.batch, snakemake.threads)
