"""The study's statistics. What the data cannot give is None, for the report to say why."""

from collections import Counter
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from pdscope.analyses.severity.features import hand_visibility
from pdscope.analyses.severity.hands import Hands
from pdscope.analyses.severity.learning import Answers
from pdscope.analyses.severity.predictions import Predictions, combine, measured
from pdscope.analyses.severity.splitting import Split
from pdscope.core.errors import Unmeasurable
from pdscope.evaluation.agreement import Agreement, agreement, difference, spearman, wins
from pdscope.evaluation.calibration import calibration
from pdscope.evaluation.embedding import embed
from pdscope.evaluation.roc import roc
from pdscope.evaluation.treatment import STATES, TreatmentEffects, treatment_effects
from pdscope.evaluation.visibility import TaskVisibility, visibility_by_task
from pdscope.pose.sequence import PoseSequence

_FAR = 2  # classes between the model and the clinician, from which a hand is worth a second look


class Analysis:
    def __init__(self, hands: Hands, split: Split, answers: dict[str, dict[str, Answers]]) -> None:
        self.hands, self.split, self.answers, self.settings = hands, split, answers, hands.settings
        self.labels, self.people, self.studied = hands.labels(), hands.column("participant"), hands.studied()
        self.held_out = hands.column("holdout") & (self.labels >= 0)
        self.tested = {
            name: np.isin(self.people, fold.test) & self.studied for name, fold in split.all.items()
        }
        self.predictions: dict[str, Predictions] = {
            model: self._predictions(model, [fold.name for fold in split.folds])
            for model in self.settings.models
        }

    def statistics(self) -> dict[str, Any]:
        models = {model: self._model(model) for model in self.predictions}
        comparable = [model for model, found in self.predictions.items() if found.same_scale]
        embeddings = self._embeddings()
        return {
            "generated": self.split.generated,
            "settings": self.settings.model_dump(exclude={"demo"}),
            "scale": self.hands.scale,
            "classes": self.settings.classes,
            "studied": self._count(self.studied),
            "held_out": self._count(self.held_out),
            "folds": {fold.name: self._count(self.tested[fold.name]) for fold in self.split.folds},
            "sites": {site: self._count(self.tested[name]) for name, site in self.hands.sites().items()},
            "models": models,
            "comparisons": [self._compare(*pair) for pair in combinations(comparable, 2)],
            "embeddings": embeddings,
            "review": self._review(embeddings),
            "visibility": self._visibility(),
        }

    def agree(self, predicted: np.ndarray, among: np.ndarray, draws: int | None = None) -> Agreement:
        rows, classes = among & (predicted >= 0), len(self.settings.classes)
        draws = self.settings.bootstraps if draws is None else draws
        return agreement(self.labels[rows], predicted[rows], self.people[rows], classes, draws)

    def _predictions(self, model: str, folds: list[str]) -> Predictions:
        if model == "measured":
            return measured(self.hands)
        return combine(model, (self.answers[model][name] for name in folds), self.hands)

    def _count(self, rows: np.ndarray) -> dict[str, Any]:
        by_class = np.bincount(self.labels[rows], minlength=len(self.settings.classes)).tolist()
        return {"hands": sum(by_class), "participants": len(set(self.people[rows])), "by_class": by_class}

    def _model(self, model: str) -> dict[str, Any]:
        found, draws = self.predictions[model], self.settings.bootstraps
        rows = self.studied & (found.labels >= 0)
        ratings = np.array([each.recording.rating(side) for each, side in self.hands.each()], float)
        summary: dict[str, Any] = {
            "hands": int(rows.sum()),
            "failures": dict(
                Counter(why for row, why in found.reasons.items() if self.studied[row]).most_common()
            ),
            "spearman": spearman(ratings[rows], found.labels[rows], self.people[rows], draws),
        }
        if not found.same_scale:
            return summary
        summary |= {
            "pooled": self.agree(found.labels, self.studied),
            "folds": {f.name: self.agree(found.labels, self.tested[f.name], 0) for f in self.split.folds},
            "sites": {
                site: self.agree(
                    found.labels if model == "measured" else self._predictions(model, [name]).labels,
                    self.tested[name],
                )
                for name, site in self.hands.sites().items()
            },
            "held_out": self.agree(found.labels, self.held_out),
            "asymmetry": self._asymmetry(found.labels, rows),
            "treatment": self._treatment(found.labels),
        }
        if found.probabilities is not None:
            summary["taught"] = {name: fold.taught for name, fold in self.answers[model].items()}
            summary["history"] = {name: fold.history for name, fold in self.answers[model].items()}
        if found.probabilities is not None and rows.any():
            truth, stated, people = self.labels[rows], found.probabilities[rows], self.people[rows]
            cuts = range(1, stated.shape[1])
            summary["roc"] = [roc(truth >= cut, stated[:, cut:].sum(1), people, draws) for cut in cuts]
            summary["calibration"] = calibration(truth, stated, people, draws)
        return summary

    def _compare(self, first: str, second: str) -> dict[str, Any]:
        """On the hands that both models judged."""
        ours, theirs = self.predictions[first].labels, self.predictions[second].labels
        rows, classes = self.studied & (ours >= 0) & (theirs >= 0), len(self.settings.classes)
        folds = [rows & self.tested[fold.name] for fold in self.split.folds]
        kappas = ([self.agree(each, fold, 0).kappa.value for fold in folds] for each in (ours, theirs))
        paired = self.labels[rows], ours[rows], theirs[rows], self.people[rows]
        gap = difference(*paired, classes, self.settings.bootstraps)
        return {"first": first, "second": second, "difference": gap, "wins": wins(*kappas)}

    def _asymmetry(self, predicted: np.ndarray, judged: np.ndarray) -> Agreement:
        """Agreement on whether the right hand is better than the left (0), the same (1), or worse (2)."""
        both = judged[::2] & judged[1::2]
        truth, seen = (np.sign(each[1::2] - each[::2])[both] + 1 for each in (self.labels, predicted))
        return agreement(truth, seen, self.people[::2][both], 3, self.settings.bootstraps)

    def _treatment(self, predicted: np.ndarray) -> TreatmentEffects | None:
        rows = []
        for row, (filmed, side) in enumerate(self.hands.each()):
            each = filmed.recording
            if (each.medication or each.dbs) and self.held_out[row] and predicted[row] >= 0:
                state = STATES[each.medication or "off", each.dbs or "off"]
                visit = each.visit or str(each.date)
                rows.append((each.participant, visit, side, state, self.labels[row], predicted[row]))
        columns = ["participant", "visit", "side", "state", "clinician", "model"]
        return treatment_effects(pd.DataFrame(rows, columns=columns)) if rows else None

    def _embeddings(self) -> list[dict[str, Any]]:
        """One for each fold, since folds do not share a feature space."""
        found = []
        for fold in self.split.folds if "conv_lstm" in self.answers else []:
            features = self.answers["conv_lstm"][fold.name].features
            rows = [row for row in features if self.tested[fold.name][row]]
            points = np.array([features[row] for row in rows])
            if embedding := embed(
                points, self.labels[rows], self.settings.perplexity, self.settings.exaggeration
            ):
                found.append({"fold": fold.name, "hands": self._describe(rows), **vars(embedding)})
        return found

    def _review(self, embeddings: list[dict[str, Any]]) -> list[dict[str, Any]]:
        """Hands outside their class's envelope, or that the network rates far from the clinician."""
        if "conv_lstm" not in self.predictions:
            return []
        predicted = self.predictions["conv_lstm"].labels
        gaps = np.abs(predicted - self.labels) * (predicted >= 0) * (self.labels >= 0)
        outside = {each["hands"][point]["row"] for each in embeddings for point in each["outliers"]}
        rows = sorted(outside | set(np.flatnonzero(gaps >= _FAR).tolist()), key=lambda row: (-gaps[row], row))
        return [
            hand | {"outside_envelope": row in outside, "classes_apart": int(gaps[row])}
            for row, hand in zip(rows, self._describe(rows), strict=True)
        ]

    def _describe(self, rows: list[int]) -> list[dict[str, Any]]:
        each, names = self.hands.each(), [*self.settings.classes, None]
        said = {model: found.labels for model, found in self.predictions.items() if found.same_scale}
        return [
            {
                "row": row,
                "participant": each[row][0].recording.participant,
                "video": each[row][0].recording.video,
                "hand": each[row][1],
                "page": each[row][0].page,
                "clinician": names[self.labels[row]],
            }
            | {
                model: names[said[model][row]] if model in said else None
                for model in ("conv_lstm", "measured")
            }
            for row in rows
        ]

    def _visibility(self) -> list[TaskVisibility]:
        rows = []
        for filmed in self.hands.filmed + self.hands.other_tasks:
            try:
                if filmed.poses:
                    seen = hand_visibility(PoseSequence.load(filmed.poses))
                    rows.append((filmed.recording.participant, filmed.recording.options.task.lower(), seen))
            except Unmeasurable:
                continue
        table = pd.DataFrame(rows, columns=["participant", "task", "visibility"])
        return visibility_by_task(table, self.settings.task.lower()) if rows else []
