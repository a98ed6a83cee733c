"""The files that users take away: every held-out answer, and the models that `pdscope assess` applies."""

from pathlib import Path

import numpy as np

from pdscope.analyses.tremor_type.clips import NODES
from pdscope.analyses.tremor_type.contents import Contents
from pdscope.analyses.tremor_type.questions import QUESTIONS
from pdscope.analyses.tremor_type.results import FINAL, VERDICT, Results, confusion, overall_scores
from pdscope.core.files import write_text
from pdscope.core.tables import csv_text
from pdscope.models.bundle import Bundle

_COLUMNS = ["task", "model", "recording", "participant", "fold", "truth", "predicted", "probability", "clips"]
_COLUMNS += ["generated_data", *(f"attention_{node.replace(' ', '_')}" for node in NODES)]


def write_published(job: Contents, folder: Path) -> None:
    lines = []
    for row in job.rows:
        for task, outcome in Results.model_validate_json(row.results.read_bytes()).outcomes.items():
            for part in outcome.validation, outcome.holdout:
                for answer in part.recordings + part.participants:
                    named = (
                        (VERDICT, None) if answer.entry is None else (row.name, row.recordings[answer.entry])
                    )
                    share = round(answer.probabilities[outcome.classes.index(answer.predicted)], 4)
                    said = (
                        answer.participant,
                        answer.fold,
                        answer.truth,
                        answer.predicted,
                        share,
                        answer.clips,
                    )
                    attention = np.round(answer.attention or [np.nan] * len(NODES), 4).tolist()
                    lines.append([task, *named, *said, job.generated, *attention])
            if not row.is_ablation:
                model = Bundle.load(row.results.parent / task / f"{FINAL}.safetensors")
                counts = confusion(outcome.validation.recordings, QUESTIONS[task].classes)
                model.card.scores = dict(overall_scores(counts, task == "binary"))
                if row.section == "tremor_level":  # `assess` shows it beside a rating on the MDS-UPDRS
                    model.card.predicts += f", on the {job.rating_scale} scale"
                model.save(folder / f"{task}-{row.name}.safetensors")
    write_text(folder / "predictions.csv", csv_text(_COLUMNS, lines))
    if job.magnified:
        videos = [[name, str(path) if path.stat().st_size else None] for name, path in job.magnified.items()]
        write_text(folder / "magnified.csv", csv_text(["recording", "magnified"], videos))
