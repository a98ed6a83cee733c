from pathlib import Path

from pdscope.study.files import log_to, publish

log_to(snakemake.log[0])
for path in snakemake.params.get("withdrawn", []):
    Path(path).unlink(missing_ok=True)
publish(snakemake.input.stored, snakemake.output[0])
