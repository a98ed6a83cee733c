"""Decide when a movement is tremor: a sustained rhythm of 3 to 12 Hz, above the noise."""

from dataclasses import dataclass

import numpy as np

from pdscope.core.signal import BAND_HZ, aliased, in_band, rolling, runs, spectrogram

WINDOW_S = 1.5
_HOP_S = 0.1
_PEAK_HALF_WIDTH_HZ = 1.0
_CHANCE_PURITY = 0.6  # the share of a window's power that random movement puts in one peak
_MIN_STEADINESS = 0.1  # the envelope's least value in a second, over its greatest
_MIN_RUN_S = 0.6  # of pure windows in a row; less pure ones must go on for longer

Band = tuple[float, float]  # in Hz


@dataclass(frozen=True)
class RhythmAnalysis:
    """One unbroken stretch of movement along one axis. Sizes are peak to peak."""

    movement: np.ndarray  # (samples,) in the band
    envelope: np.ndarray  # (samples,)
    sustained: np.ndarray  # (samples,) the size kept up for the second around each sample
    tremor: np.ndarray  # (samples,) bool
    noise: np.ndarray  # (windows,) the band's content apart from any rhythm


def find_rhythm(position: np.ndarray, rate: float, smallest: float, signal_to_noise: float) -> RhythmAnalysis:
    """Analyse a stretch of at least `WINDOW_S`. A rhythm under `smallest` is not tremor."""
    analytic = in_band(position, rate)
    envelope = 2 * np.abs(analytic)
    smooth = rolling(envelope, round(rate / 4)).mean(axis=1)  # over about a cycle, which evens out harmonics
    second = rolling(smooth, round(rate) - 1)
    sustained = second.min(axis=1)

    width, hop = min(round(WINDOW_S * rate), len(position) - 1), max(round(_HOP_S * rate), 1)
    hz, sizes = spectrogram(position, rate, width, hop)
    centres = np.arange(len(sizes)) * hop + width // 2
    peak_hz, peak = _peaks(hz, sizes)
    noise = _noise(hz, sizes)
    purity = _purity(hz, sizes, peak_hz, rate)
    rhythmic = (
        (np.minimum(peak, sustained[centres]) >= smallest)
        & (peak >= signal_to_noise * noise)
        & (sustained[centres] >= _MIN_STEADINESS * second[centres].max(axis=1))
        & (purity > _CHANCE_PURITY)
        & ~_is_harmonic(hz, sizes, peak_hz, peak)
        & (np.abs(np.diff(peak_hz, prepend=peak_hz[0])) < 0.5)
    )
    tremor = np.zeros(len(position), bool)
    for run in runs(rhythmic):
        certainty = (purity[run] - _CHANCE_PURITY) / (1 - _CHANCE_PURITY)
        if certainty.sum() * hop / rate >= min(_MIN_RUN_S, 0.75 * max(len(sizes), 3) * hop / rate):
            tremor |= _extent(smooth, centres[run], smallest, round(WINDOW_S * rate * 0.6))
    return RhythmAnalysis(analytic.real, envelope, sustained, tremor, noise)


def dominant_frequency(stretches: list[np.ndarray], rate: float, band: Band = BAND_HZ) -> float:
    """The peak of the stretches' spectrum within a band."""
    hz, sizes = spectrum(stretches, rate, per_hz=100)
    return float(_peaks(hz, sizes[None], band)[0][0])


def spectrum(stretches: list[np.ndarray], rate: float, per_hz: int = 20) -> tuple[np.ndarray, np.ndarray]:
    """Peak-to-peak size by frequency, by Welch's method on windows of up to 4 s."""
    powers = []
    for position in stretches:
        width = min(round(4 * rate), len(position) - 1)
        hz, sizes = spectrogram(position, rate, width, max(width // 8, 1), per_hz)
        powers.append((sizes**2).mean(axis=0))
    return hz, np.sqrt(np.average(powers, axis=0, weights=[len(position) for position in stretches]))


def _peaks(hz: np.ndarray, sizes: np.ndarray, band: Band = BAND_HZ) -> tuple[np.ndarray, np.ndarray]:
    """Each window's highest local maximum in the band. That excludes a slower movement's flank."""
    padded = np.pad(sizes, ((0, 0), (1, 1)), mode="edge")
    within = (hz > band[0] - 0.15) & (hz < band[1] + 0.15)
    maxima = sizes * ((sizes > padded[:, :-2]) & (sizes >= padded[:, 2:]) & within)
    return hz[maxima.argmax(axis=1)], maxima.max(axis=1)


def _noise(hz: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The size of white noise that would fill the band as high as each window's quietest quarter."""
    band = (hz >= BAND_HZ[0]) & (hz <= BAND_HZ[1])
    mean_power = np.quantile(sizes[:, band] ** 2, 0.25, axis=1) / -np.log(0.75)
    return np.sqrt(mean_power * np.ptp(hz[band]) * WINDOW_S / 1.5)  # a Hann window passes 1.5 bins


def _purity(hz: np.ndarray, sizes: np.ndarray, peak_hz: np.ndarray, rate: float) -> np.ndarray:
    """The fraction of each window's power that lies in its peak, with the peak's harmonics left out."""
    # Power is of velocity, in which fidgeting is flat. Slow movement counts only next to the peak.
    counted = (hz >= np.minimum(peak_hz[:, None] - 1.8, 2.5)) & (hz <= BAND_HZ[1] + 1)
    power = (sizes * hz) ** 2 * counted
    offsets = [np.abs(hz - aliased(k * peak_hz[:, None], rate)) for k in (1, 2, 3)]
    fundamental = offsets[0] <= _PEAK_HALF_WIDTH_HZ
    elsewhere = np.min(offsets, axis=0) > _PEAK_HALF_WIDTH_HZ
    own = (power * fundamental).sum(axis=1)
    return own / (own + (power * elsewhere).sum(axis=1) + 1e-18)


def _is_harmonic(hz: np.ndarray, sizes: np.ndarray, peak_hz: np.ndarray, peak: np.ndarray) -> np.ndarray:
    """Whether the peak is a harmonic of a larger, slower rhythm, such as tapping or waving."""
    slow_hz, slow = _peaks(hz, sizes, (1.2, BAND_HZ[0] - 0.2))
    multiple = np.clip(np.round(peak_hz / slow_hz), 2, 4)
    return (slow > 1.5 * peak) & (np.abs(peak_hz - multiple * slow_hz) < 0.5)


def _extent(envelope: np.ndarray, centres: np.ndarray, smallest: float, reach: int) -> np.ndarray:
    """The samples within reach of a run of rhythmic windows in which the rhythm has not died away."""
    first, last = centres[0], centres[-1]
    index = np.arange(len(envelope))
    level = np.maximum(smallest, 0.3 * envelope[index.clip(first, last)])
    return (index >= first - reach) & (index <= last + reach) & (envelope >= level)
