from pdscope.analyses.cohort.table import gather, measurements_csv
from pdscope.core.files import write_text
from pdscope.report.cohort import measurement_section
from pdscope.study.files import log_to

log_to(snakemake.log[0])
hands = gather(snakemake.params.study)
write_text(snakemake.output.table, measurements_csv(hands))
measurement_section(hands, snakemake.params.study).save(snakemake.output.section)
