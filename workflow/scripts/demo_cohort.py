from pathlib import Path

from pdscope.study.demo import write_demo
from pdscope.study.files import log_to

log_to(snakemake.log[0])
write_demo(snakemake.params.demo, Path(snakemake.output.sheet).parent, snakemake.threads)
