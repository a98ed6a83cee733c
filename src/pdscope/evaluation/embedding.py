"""A network's features in two dimensions, and the examples that lie far from the rest of their class."""

from dataclasses import dataclass

import numpy as np

FEWEST_POINTS = 6
FEWEST_IN_CLASS = 8  # for an envelope
_REACH = -2 * np.log(0.025)  # the squared Mahalanobis distance that holds 97.5% of a Gaussian in a plane


@dataclass(frozen=True)
class Envelope:
    """The ellipse of the points p with (p - centre)' inverse(shape) (p - centre) <= 1."""

    label: int
    centre: list[float]
    shape: list[list[float]]


@dataclass(frozen=True)
class Embedding:
    perplexity: float
    points: list[list[float]]
    envelopes: list[Envelope]
    outliers: list[int]


def embed(
    features: np.ndarray, labels: np.ndarray, perplexity: float, exaggeration: float
) -> Embedding | None:
    """t-SNE of one network's features, or None if they are too few or all alike."""
    from sklearn.manifold import TSNE

    if len(np.unique(features.round(6), axis=0)) < FEWEST_POINTS:
        return None
    perplexity = min(perplexity, (len(features) - 1) / 3)
    # More exaggeration than this draws a small set into one point.
    exaggeration = float(np.clip(len(features) / 10, 1, exaggeration))
    # sklearn's own rate has a floor of 50, at which a small set flies apart under the exaggeration.
    rate = len(features) / exaggeration
    tsne = TSNE(perplexity=perplexity, early_exaggeration=exaggeration, learning_rate=rate, random_state=0)
    points = tsne.fit_transform(features).astype(float)
    return Embedding(perplexity, points.round(4).tolist(), *envelop(points, labels))


def envelop(points: np.ndarray, labels: np.ndarray) -> tuple[list[Envelope], list[int]]:
    """A robust ellipse for each class that is large enough, and the points outside their own."""
    from sklearn.covariance import EllipticEnvelope

    envelopes, outliers = [], []
    for label in np.unique(labels):
        rows = np.flatnonzero(labels == label)
        distinct = len(np.unique(points[rows], axis=0))
        if distinct < FEWEST_IN_CLASS or np.linalg.cond(np.cov(points[rows].T)) > 1e8:
            continue
        fit = EllipticEnvelope(support_fraction=0.9, random_state=0).fit(points[rows])
        envelopes.append(Envelope(int(label), fit.location_.tolist(), (_REACH * fit.covariance_).tolist()))
        outliers += rows[fit.mahalanobis(points[rows]) > _REACH].tolist()
    return envelopes, sorted(outliers)
