"""What each model is given of a recording's clips, which are (clips, frames, nodes and hands, 3)."""

import numpy as np

from pdscope.analyses.tremor_type.recipe import HANDS, NODES, WRISTS
from pdscope.core.signal import BAND_HZ
from pdscope.scales.tasks import is_at_rest

DESCRIPTORS = (
    *("size", "prominence", "asymmetry", "frequency", "sharpness"),
    *("jitter", "waxing", "harmonic", "coupling", "same frequency"),
)
_PEAK_BELOW_HZ = 9.5  # mains flicker, filmed at 30 frames a second, beats at 10 Hz
_FLOOR = 1e-3  # in trunk lengths: about half a millimetre
_CLEAR_RHYTHM = 2.3  # the prominence at which a rhythm is as likely as not to be tremor


def node_clips(clips: np.ndarray, fps: float, task: str) -> np.ndarray:
    return np.ascontiguousarray(clips[:, :, : len(NODES)])


def clip_summaries(clips: np.ndarray, fps: float, task: str) -> np.ndarray:
    """Each coordinate's mean, and the logarithms of its standard deviation and of its speed's."""
    joints = clips[:, :, : len(NODES), :2].reshape(*clips.shape[:2], -1)
    spreads = [np.log(each.std(axis=1) + 1e-4) for each in (joints, np.diff(joints, axis=1))]
    return np.hstack([joints.mean(axis=1), *spreads]).astype(np.float32)


def rhythm_descriptors(clips: np.ndarray, fps: float, task: str) -> np.ndarray:
    """(clips, 1, nodes, DESCRIPTORS and whether the task is rest)."""
    described = describe(clips, fps)
    return np.dstack([described, np.full(described.shape[:2], is_at_rest(task), np.float32)])[:, None]


def describe(clips: np.ndarray, fps: float) -> np.ndarray:
    """(clips, nodes, DESCRIPTORS), with the side that trembles more first. No position is among them."""
    from scipy import ndimage, signal, special

    points = clips[..., :2].astype(float).swapaxes(1, 2)  # (clips, points, frames, 2)
    points[:, WRISTS] = points[:, HANDS]  # a hand can turn about a still wrist
    frames = points.shape[2]
    tapered = signal.detrend(points[:, : len(NODES)], axis=2) * signal.windows.tukey(frames, 0.25)[:, None]
    spectra, hz = np.fft.rfft(tapered, 4 * frames, axis=2), np.fft.rfftfreq(4 * frames, 1 / fps)
    power = (np.abs(spectra) ** 2).sum(3) / (2 * frames**2)

    def size(band: np.ndarray) -> np.ndarray:
        return np.log((power * band).sum(2) + _FLOOR**2) / 2

    # An estimator's jitter, like voluntary movement, falls off with frequency.
    levelled = ndimage.gaussian_filter1d(power * hz, 0.12 / hz[1], axis=2) + 1e-12
    candidates = levelled * ((hz >= BAND_HZ[0]) & (hz < _PEAK_BELOW_HZ))
    peak = hz[candidates.argmax(2)]
    prominence = np.log(candidates.max(2) / np.median(levelled[..., hz >= BAND_HZ[0]], axis=2))
    offset = hz - peak[..., None]
    near = size((np.abs(offset) < 1.5) & (hz >= BAND_HZ[0]))
    rhythm = _rhythm(spectra, np.exp(-((offset / 1.7) ** 4)), frames)
    envelope, turns = np.abs(rhythm), rhythm[..., 1:] * rhythm[..., :-1].conj()
    wander = np.angle(turns * turns.sum(2, keepdims=True).conj()) * fps / (2 * np.pi)
    jitter = np.sqrt((np.abs(turns) * wander**2).sum(2) / (np.abs(turns).sum(2) + 1e-18))
    unit = rhythm / (np.linalg.norm(rhythm, axis=2, keepdims=True) + 1e-12)
    # Noise has a frequency and a regularity too. These fade to a middling value where no rhythm stands out.
    qualities = [
        peak - 6,
        np.exp(2 * (size(np.abs(offset) < 0.35) - near)) - 0.7,
        np.log((jitter + 0.05) / 0.3),
        np.log((envelope.std(2) / (envelope.mean(2) + 1e-12) + 0.03) / 0.3),
        size(np.abs(hz - 2 * peak[..., None]) < 0.7) - near + 1.5,
        np.abs((unit * unit[:, ::-1].conj()).sum(2)) - 0.5,
        np.exp(-np.abs(peak - peak[:, ::-1]) / 0.2) - 0.5,
    ]
    clear = special.expit(3 * (prominence - _CLEAR_RHYTHM))
    described = np.stack([near, prominence, near - near[:, ::-1], *(clear * each for each in qualities)], 2)
    strength = near + prominence / 2
    left_first = strength[:, WRISTS[1]] > strength[:, WRISTS[0]]
    return np.where(left_first[:, None, None], described[:, ::-1], described).astype(np.float32)


def _rhythm(spectra: np.ndarray, band: np.ndarray, frames: int) -> np.ndarray:
    """The analytic signal within a band, along its main axis, without the clip's tapered ends."""
    edge = frames // 10
    analytic = np.fft.ifft(spectra * band[..., None], 4 * frames, axis=2)[:, :, edge : frames - edge]
    axes = np.linalg.eigh(np.einsum("cnta,cntb->cnab", analytic, analytic.conj()).real)[1][..., -1]
    return np.einsum("cnta,cna->cnt", analytic, axes)
