from pathlib import Path

from pdscope.analyses.severity.hands import Hands
from pdscope.analyses.severity.outputs import write_results
from pdscope.study.files import log_to

log_to(snakemake.log[0])
hands, folder = Hands.load(snakemake.input.job), Path(snakemake.output.statistics).parent
write_results(hands, snakemake.params.folds, snakemake.params.answers, folder)
