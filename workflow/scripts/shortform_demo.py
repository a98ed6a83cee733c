from pathlib import Path

from pdscope.study.files import log_to
from pdscope.synthetic.rating_tables import write_demo

log_to(snakemake.log[0])
write_demo(Path(snakemake.output.note).parent, snakemake.params.demo.seed)
