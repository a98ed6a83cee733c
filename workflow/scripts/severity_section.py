import json
from pathlib import Path

from pdscope.report.severity import severity_section
from pdscope.study.files import log_to

log_to(snakemake.log[0])
severity_section(json.loads(Path(snakemake.input.statistics).read_bytes())).save(snakemake.output.section)
