"""The signals and the sketch behind a recording's findings, for its page."""

import numpy as np

from pdscope.core.sides import Side
from pdscope.core.signal import in_band, spectrogram
from pdscope.pose.skeleton import BONES
from pdscope.tracking.tracks import Tracks
from pdscope.tremor.movement import Movement
from pdscope.tremor.posture import Posture, stretches
from pdscope.tremor.result import HandSignal, HandSketch, Sketch
from pdscope.tremor.rhythm import WINDOW_S, spectrum


def hand_signal(
    time_s: np.ndarray, parts: np.ndarray, movement: Movement, posture: Posture, px_per_cm: float
) -> HandSignal:
    """The measured part over the whole recording, with the time assessed marked in it."""
    rate, position = movement.rate, parts[:, movement.part] @ movement.axis
    displacement, envelope = np.full((2, len(position)), np.nan)
    assessed, tremor = np.zeros((2, len(position)), bool)
    for stretch in stretches(np.isfinite(position), rate):
        analytic = in_band(position[stretch], rate)
        displacement[stretch], envelope[stretch] = analytic.real, 2 * np.abs(analytic)
    for stretch, rhythm in zip(posture, movement.rhythms, strict=True):
        assessed[stretch], tremor[stretch] = True, rhythm.tremor
        displacement[stretch], envelope[stretch] = rhythm.movement, rhythm.envelope
    width = min(round(WINDOW_S * rate), len(position) - 1)
    hop = max(round(rate / 10), len(position) // 600)
    hz, sizes = spectrum(movement.positions, rate, per_hz=10)
    over_time = spectrogram(position, rate, width, hop, per_hz=10)[1]
    return HandSignal(
        time_s=time_s,
        displacement_cm=displacement / px_per_cm,
        envelope_cm=envelope / px_per_cm,
        assessed=assessed,
        tremor=tremor,
        frequency_hz=hz,
        spectrum_cm=sizes / px_per_cm,
        spectrogram_time_s=time_s[np.arange(len(over_time)) * hop + width // 2],
        spectrogram_cm=np.nan_to_num(over_time.T) / px_per_cm,
    )


def sketch(
    tracks: Tracks, sides: tuple[Side, Side], movements: list[Movement | None], key_frames: list[np.ndarray]
) -> Sketch:
    """The scene on a key frame that shows as many hands as possible in their posture."""
    found = np.isfinite(tracks.parts[:, :, 0, 0])
    score = found.sum(axis=1) + 2 * (found & np.transpose(key_frames)).sum(axis=1)
    best = np.flatnonzero(score == score.max())
    chosen = best[len(best) // 2]
    hands = {}
    for hand in np.flatnonzero(found[chosen]):
        parts, movement = tracks.parts[chosen, hand], movements[hand]
        swing = parts[[0, 0]]
        if movement is not None:
            swing = parts[movement.part] + np.outer([-0.5, 0.5], movement.axis) * movement.amplitude
        hands[sides[hand]] = HandSketch(tracks.outlines[chosen, hand], parts, swing)
    bones, anchors = tracks.body[chosen][np.array(BONES)], tracks.anchors[chosen]
    return Sketch(
        size=(int(tracks.size[0]), int(tracks.size[1])),
        time_s=float(tracks.key_time_s[chosen]),
        bones=bones[np.isfinite(bones).all(axis=(1, 2)), :, :2],
        anchors=anchors[np.isfinite(anchors[:, 0])],
        hands=hands,
    )
