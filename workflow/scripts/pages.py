import shutil
from pathlib import Path

from pdscope.study.files import log_to

log_to(snakemake.log[0])
folder = Path(snakemake.output[0])
folder.mkdir(parents=True, exist_ok=True)
for name, stored in snakemake.params.pages.items():
    shutil.copyfile(stored, folder / name)
