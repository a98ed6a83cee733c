from pathlib import Path

from pdscope.core.files import write_text
from pdscope.report.assemble import metrics_json, report_html, write_plots
from pdscope.report.section import Section
from pdscope.study.files import log_to

log_to(snakemake.log[0])
sections = [Section.load(path) for path in snakemake.input.sections]
write_plots(sections, Path(snakemake.output.plots))
write_text(snakemake.output.metrics, metrics_json(sections))
write_text(snakemake.output.report, report_html(sections, snakemake.params.settings))
