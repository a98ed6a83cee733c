from pathlib import Path

from pdscope.analyses.severity.hands import Hands
from pdscope.analyses.severity.network_job import train_fold
from pdscope.analyses.severity.splitting import Split
from pdscope.models.training import reporter
from pdscope.study.files import log_to

log_to(snakemake.log[0])
hands, split = Hands.load(snakemake.input.job), Split.load(snakemake.input.folds)
train_fold(
    hands, split, Path(snakemake.output.answers), reporter(f"Conv-LSTM fold {snakemake.wildcards.fold}")
)
