from pathlib import Path

from pdscope.study.files import log_to, publish

log_to(snakemake.log[0])
folder = Path(snakemake.output[0])
folder.mkdir(parents=True, exist_ok=True)
for name, stored in zip(snakemake.params.names, snakemake.input.pages, strict=True):
    publish(stored, folder / name)
