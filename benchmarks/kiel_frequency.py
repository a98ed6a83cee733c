"""Patients' tremor frequency from hand landmarks in video, against motion capture of the same recording.

The data are those of Wolke, Welzel et al. (Sci Rep 2025), in ../shared/data/kiel.

python -m benchmarks.kiel_frequency
"""

from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.clips.kiel import DATA, MARKER
from pdscope.core.signal import resample
from pdscope.tremor.movement import Movement, largest_movement
from pdscope.tremor.options import MeasurementSettings
from pdscope.tremor.posture import stretches
from pdscope.tremor.rhythm import dominant_frequency

KIEL = DATA / "kiel"
VIDEO_FPS = 120  # of all nine, whatever their files say


def analyse(parts: np.ndarray, rate: float) -> Movement | None:
    """As for a tracked hand, of (samples, parts, axes), but with no least size: landmarks have no scale."""
    _, even = resample(np.arange(len(parts)) / rate, parts.astype(float), rate)
    seen = stretches(np.isfinite(even[:, 0, 0]), rate)
    return largest_movement(even, seen, rate, 0, MeasurementSettings().min_signal_to_noise) if seen else None


def from_capture(path: Path) -> Movement | None:
    with np.load(path) as capture:
        tip = capture["raw"][[capture["ch_label"].tolist().index(name) for name in MARKER]].T
        return analyse(np.where(tip == 0, np.nan, tip)[:, None], float(capture["srate"]))


def from_landmarks(path: Path) -> dict[str, Movement | None]:
    with np.load(path) as landmarks:
        hands = landmarks["raw"].reshape(21, 3, -1, 2)[:, :2].transpose(3, 2, 0, 1)
        return {
            side: analyse(hand, VIDEO_FPS) for side, hand in zip(landmarks["hand_label"], hands, strict=True)
        }


def compare(patient: str, side: str) -> dict[str, float | None]:
    """Frequencies of tremor, which are None where none is found, and the spectrum's peak in any case."""
    hands = from_landmarks(KIEL / "landmarks" / f"{patient}.npz")
    marked = hands.pop(side)
    movements = {"capture": from_capture(KIEL / "mocap" / f"{patient}.npz"), "video": marked}
    movements["other_hand"] = hands.popitem()[1]
    found = {f"{name}_hz": movement and movement.frequency_hz for name, movement in movements.items()}
    return found | {"video_peak_hz": marked and dominant_frequency(marked.positions, marked.rate)}


def main() -> None:
    sides = pd.read_csv(KIEL / "patients.csv", sep=";", dtype=str).set_index("subject_number").Side
    table = pd.DataFrame([compare(*patient) for patient in sides.items()], sides.index, dtype=float)
    errors = (table.video_hz - table.capture_hz).abs().dropna()
    print(table.round(2).to_string())
    print(f"mean difference: {errors.mean():.3f} Hz, over the {len(errors)} with tremor in both")


if __name__ == "__main__":
    main()
