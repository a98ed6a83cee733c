from pathlib import Path

from pdscope.analyses.severity.baselines import fit_baseline
from pdscope.analyses.severity.hands import Hands
from pdscope.analyses.severity.splitting import Split
from pdscope.study.files import log_to

log_to(snakemake.log[0])
hands, split = Hands.load(snakemake.input.job), Split.load(snakemake.input.folds)
fit_baseline(snakemake.wildcards.model, hands, split, Path(snakemake.output.answers))
