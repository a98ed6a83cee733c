"""Pool the folds' predictions, and score them against the clinician."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np
import pandas as pd

from pdscope.analyses.severity import results
from pdscope.analyses.severity.dataset import Split
from pdscope.analyses.severity.models import MODELS
from pdscope.analyses.severity.settings import SeveritySettings
from pdscope.analyses.severity.validation import FoldPredictions, card_scores, trained_card
from pdscope.core.sides import SIDES
from pdscope.evaluation.agreement import Agreement, agreement, difference, spearman, wins
from pdscope.evaluation.calibration import calibration
from pdscope.evaluation.embedding import embed
from pdscope.evaluation.roc import roc
from pdscope.evaluation.treatment import STATES, TreatmentEffects, state_code, treatment_effects
from pdscope.evaluation.visibility import TaskVisibility
from pdscope.models.bundle import Bundle, Card
from pdscope.sheet.recording import Recording
from pdscope.tremor.result import HandAssessment

_NETWORK = "conv_lstm"  # whose features are embedded, and whose errors are listed for review
_FAR = 2  # classes between the model and the clinician, from which a hand is worth a second look


@dataclass(frozen=True)
class Pooled:
    """One model's predictions for every hand, each from folds that never saw the participant."""

    labels: np.ndarray  # -1 where there is none
    proba: np.ndarray | None  # (hands, classes)
    reasons: dict[int, str]  # for the hands without a label
    same_scale: bool = True  # as the clinician's classes


@dataclass
class Evaluation:
    split: Split
    recordings: Sequence[Recording]
    pages: Sequence[str]  # each recording's link
    measured: Sequence[HandAssessment]  # each hand's
    by_fold: Mapping[str, Mapping[str, FoldPredictions]]  # by model, then fold
    settings: SeveritySettings
    scale: str

    def __post_init__(self) -> None:
        data = self.split.dataset
        self.hands = list(product(self.recordings, SIDES))
        self.y, self.groups, self.studied, self.sites = data.y, data.groups, data.studied, data.site_folds()
        self.held_out = np.array(data.holdout) & (self.y >= 0)
        self.tested = {f.name: np.isin(self.groups, f.test) & self.studied for f in self.split.all.values()}
        self.folds = [fold.name for fold in self.split.folds]
        self.pooled = {model: self._pool(model, self.folds) for model in self.settings.models}

    def statistics(self, visibility: list[TaskVisibility]) -> results.Statistics:
        comparable = [model for model, found in self.pooled.items() if found.same_scale]
        embeddings = self._embeddings()
        return results.Statistics(
            version=1,
            needs=None,
            generated=self.split.generated,
            settings=self.settings.model_dump(mode="json", exclude={"demo"}),
            scale=self.scale,
            classes=self.settings.classes,
            studied=self._count(self.studied),
            held_out=self._count(self.held_out),
            folds={fold: self._count(self.tested[fold]) for fold in self.folds},
            sites={site: self._count(self.tested[fold]) for fold, site in self.sites.items()},
            models={model: self._model(model) for model in self.pooled},
            comparisons=[self._compare(*pair) for pair in combinations(comparable, 2)],
            embeddings=embeddings,
            review=self._review(embeddings),
            visibility=visibility,
        )

    def ensemble(self, model: str, card: Card, members: Iterable[Bundle]) -> Bundle:
        """The folds' models as one. None of them has seen the held-out cohort."""
        predicted = self.pooled[model].labels
        scores = card_scores(self._agreement(predicted, self.studied))
        if (held_out := self._agreement(predicted, self.held_out)).count:
            scores |= {f"holdout_{name}": value for name, value in card_scores(held_out).items()}
        card = trained_card(card, self.split, np.flatnonzero(self.studied & (predicted >= 0)), scores)
        return Bundle(card, [member.members[0] for member in members])

    def _pool(self, model: str, folds: list[str]) -> Pooled:
        """A test hand has one fold's probabilities. A hand outside the folds has the mean of them all."""
        if (kind := MODELS[model]) is None:
            return self._measured()
        total, votes = np.zeros((len(self.y), len(self.settings.classes))), np.zeros(len(self.y))
        reasons: dict[int, str] = {}
        for fold in folds:
            reasons |= self.by_fold[model][fold].failures
            for row, proba in self.by_fold[model][fold].proba.items():
                total[row] += proba
                votes[row] += 1
        mean = total / np.maximum(votes, 1)[:, None]
        labels = np.where(votes > 0, kind.choose(mean), -1)
        return Pooled(labels, mean, {row: reason for row, reason in reasons.items() if not votes[row]})

    def _measured(self) -> Pooled:
        """The training-free rating. It is on the MDS-UPDRS, so it has classes only beside that scale."""
        same_scale, ratings = self.scale == "mds-updrs", [hand.rating for hand in self.measured]
        labels = [self.settings.class_of(each) if same_scale or each is None else each for each in ratings]
        reasons = {row: str(hand.reason) for row, hand in enumerate(self.measured) if hand.rating is None}
        return Pooled(np.array(labels), None, reasons, same_scale)

    def _agreement(self, predicted: np.ndarray, among: np.ndarray, draws: int | None = None) -> Agreement:
        rows, draws = among & (predicted >= 0), self.settings.bootstraps if draws is None else draws
        return agreement(self.y[rows], predicted[rows], self.groups[rows], len(self.settings.classes), draws)

    def _count(self, rows: np.ndarray) -> results.Count:
        by_class = np.bincount(self.y[rows], minlength=len(self.settings.classes)).tolist()
        return results.Count(hands=sum(by_class), participants=len(set(self.groups[rows])), by_class=by_class)

    def _model(self, model: str) -> results.ModelStatistics:
        found, draws = self.pooled[model], self.settings.bootstraps
        rows = self.studied & (found.labels >= 0)
        ratings = np.array([recording.rating(side) for recording, side in self.hands], float)
        failures = Counter(why for row, why in found.reasons.items() if self.studied[row]).most_common()
        rho = spearman(ratings[rows], found.labels[rows], self.groups[rows], draws)
        result = results.ModelStatistics(hands=int(rows.sum()), failures=dict(failures), spearman=rho)
        if found.same_scale:
            result.pooled = self._agreement(found.labels, self.studied)
            result.folds = {fold: self._agreement(found.labels, self.tested[fold], 0) for fold in self.folds}
            result.sites = {
                site: self._agreement(self._pool(model, [fold]).labels, self.tested[fold])
                for fold, site in self.sites.items()
            }
            result.held_out = self._agreement(found.labels, self.held_out)
            result.asymmetry = self._asymmetry(found.labels, rows)
            result.treatment = self._treatment(found.labels)
        if found.proba is not None:
            result.taught = {name: fold.train_class_counts for name, fold in self.by_fold[model].items()}
            result.history = {name: fold.history for name, fold in self.by_fold[model].items()}
        if found.proba is not None and rows.any():
            y, proba, groups = self.y[rows], found.proba[rows], self.groups[rows]
            cuts = range(1, proba.shape[1])
            result.roc = [roc(y >= cut, proba[:, cut:].sum(1), groups, draws) for cut in cuts]
            result.calibration = calibration(y, proba, groups, draws)
        return result

    def _compare(self, first: str, second: str) -> results.ModelComparison:
        """On the hands that both models rated."""
        ours, theirs = self.pooled[first].labels, self.pooled[second].labels
        rows = self.studied & (ours >= 0) & (theirs >= 0)
        folds = [rows & self.tested[fold] for fold in self.folds]
        kappas = ([self._agreement(each, fold, 0).kappa.value for fold in folds] for each in (ours, theirs))
        paired = self.y[rows], ours[rows], theirs[rows], self.groups[rows]
        gap = difference(*paired, len(self.settings.classes), self.settings.bootstraps)
        return results.ModelComparison(first=first, second=second, difference=gap, wins=wins(*kappas))

    def _asymmetry(self, predicted: np.ndarray, rated: np.ndarray) -> Agreement:
        """Agreement on whether the right hand is better than the left (0), the same (1), or worse (2)."""
        both = rated[::2] & rated[1::2]
        truth, seen = (np.sign(each[1::2] - each[::2])[both] + 1 for each in (self.y, predicted))
        return agreement(truth, seen, self.groups[::2][both], 3, self.settings.bootstraps)

    def _treatment(self, predicted: np.ndarray) -> TreatmentEffects | None:
        rows = []
        for row, (each, side) in enumerate(self.hands):
            if (each.medication or each.dbs) and self.held_out[row] and predicted[row] >= 0:
                visit, state = each.visit or str(each.date), STATES[state_code(each.medication, each.dbs)]
                rows.append((each.participant, visit, side, state, self.y[row], predicted[row]))
        columns = ["participant", "visit", "side", "state", "clinician", "model"]
        return treatment_effects(pd.DataFrame(rows, columns=columns)) if rows else None

    def _embeddings(self) -> list[results.FoldEmbedding]:
        """One for each fold, since folds do not share a feature space."""
        found = []
        for fold in self.folds if _NETWORK in self.pooled else []:
            features = self.by_fold[_NETWORK][fold].embeddings
            rows = [row for row in features if self.tested[fold][row]]
            points = np.array([features[row] for row in rows])
            if embedding := embed(points, self.y[rows], self.settings.perplexity, self.settings.exaggeration):
                hands = [self._describe(row) for row in rows]
                found.append(results.FoldEmbedding(fold=fold, hands=hands, **vars(embedding)))
        return found

    def _review(self, embeddings: list[results.FoldEmbedding]) -> list[results.RatedHand]:
        """Hands outside their class's envelope, or that the network rates far from the clinician."""
        if _NETWORK not in self.pooled:
            return []
        predicted = self.pooled[_NETWORK].labels
        gaps = np.abs(predicted - self.y) * (predicted >= 0) * (self.y >= 0)
        outside = {each.hands[point].row for each in embeddings for point in each.outliers}
        rows = sorted(outside | set(np.flatnonzero(gaps >= _FAR).tolist()), key=lambda row: (-gaps[row], row))
        return [self._describe(r, outside_envelope=r in outside, classes_apart=int(gaps[r])) for r in rows]

    def _describe(self, row: int, **more: bool | int) -> results.RatedHand:
        (recording, side), names = self.hands[row], [*self.settings.classes, None]
        rated = {model: names[found.labels[row]] for model, found in self.pooled.items() if found.same_scale}
        hand = {"row": row, "participant": recording.participant, "video": recording.video, "hand": side}
        ratings = {"clinician": names[self.y[row]]} | {m: rated.get(m) for m in (_NETWORK, "measured")}
        return results.RatedHand.model_validate(hand | ratings | more | {"page": self.pages[row // 2]})
