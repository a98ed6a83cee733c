from pdscope.severity.hands import Hands
from pdscope.severity.splitting import split
from pdscope.study.files import log_to, write_text

log_to(snakemake.log[0])
write_text(snakemake.output.folds, split(Hands.load(snakemake.input.job)).model_dump_json(indent=1))
