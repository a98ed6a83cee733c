import json

from pdscope.analyses.shortform.job import WITHOUT_TABLES, gather
from pdscope.core.files import write_text
from pdscope.study.files import log_to

log_to(snakemake.log[0])
results = gather(snakemake.input.analysis, snakemake.input.stability, snakemake.input.shards)
write_text(snakemake.output.results, json.dumps(results, indent=1))
if snakemake.params.job.sources:
    from pdscope.report.shortform import shortform_section  # a study without tables is spared Matplotlib

    shortform_section(snakemake.params.job, results).save(snakemake.output.section)
else:
    WITHOUT_TABLES.save(snakemake.output.section)
snakemake.params.job.require_planned(snakemake.output.section)
