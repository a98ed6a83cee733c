from pdscope.analyses.severity.hands import Hands
from pdscope.analyses.severity.splitting import split
from pdscope.core.files import write_text
from pdscope.study.files import log_to

log_to(snakemake.log[0])
write_text(snakemake.output.folds, split(Hands.load(snakemake.input.job)).model_dump_json(indent=1))
