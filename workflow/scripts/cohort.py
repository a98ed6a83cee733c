from pdscope.report.cohort import measurement_section
from pdscope.study.files import log_to, write_text
from pdscope.study.measurements import gather, measurements_csv

log_to(snakemake.log[0])
hands = gather(snakemake.params.study)
write_text(snakemake.output.table, measurements_csv(hands))
measurement_section(hands, snakemake.params.study).save(snakemake.output.section)
