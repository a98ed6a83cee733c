import json

from pdscope.report.shortform import shortform_section
from pdscope.shortform.job import gather
from pdscope.study.files import log_to, write_text

log_to(snakemake.log[0])
results = gather(snakemake.input.analysis, snakemake.input.stability, snakemake.input.shards)
write_text(snakemake.output.results, json.dumps(results, indent=1))
shortform_section(snakemake.params.job, results).save(snakemake.output.section)
snakemake.params.job.require_planned(snakemake.output.section)
