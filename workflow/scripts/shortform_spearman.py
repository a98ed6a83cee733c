from pdscope.analyses.shortform.spearman import Spearman, save_shard
from pdscope.study.files import log_to

log_to(snakemake.log[0])
job = snakemake.params.job
shard = Spearman(job.task()).shard(
    int(snakemake.wildcards.shard), job.settings.spearman_shards, snakemake.threads
)
save_shard(shard, snakemake.output[0])
snakemake.params.job.require_planned(snakemake.output[0])
