"""From tracks to findings. No pixel is read here, so a change of threshold or scale costs little."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from pdscope.core.sides import SIDES, Side
from pdscope.core.signal import BAND_HZ, MAX_GAP_S, aliased, in_band, local_rate, resample
from pdscope.core.threads import one_blas_thread
from pdscope.tracking.tracks import Tracks
from pdscope.tremor.evidence import hand_signal, sketch
from pdscope.tremor.movement import Movement, largest_movement
from pdscope.tremor.options import MeasurementSettings, RecordingOptions
from pdscope.tremor.posture import Posture, find_postures, held_s, stretches
from pdscope.tremor.rating import SLIGHT_CM, THRESHOLDS_CM, rate_tremor
from pdscope.tremor.result import Assessment, Evidence, HandAssessment
from pdscope.tremor.rhythm import spectrum
from pdscope.tremor.scale import Scale, find_scale
from pdscope.video.timing import DROPPED_STEP, NYQUIST_FPS, frame_rate

_RESIDUAL_SHAKE = 0.1  # the share of the camera's movement that parallax may leave in a hand's
_FLICKER = 0.01  # the least rhythm in the picture's brightness that counts
_LAMP_CM = 0.25  # the most that flicker makes a still hand seem to move
_SAME_SCALE = 1.2  # hands whose scales differ by less share their mean, which is steadier


@one_blas_thread()
def measure(
    tracks: Tracks, video: str, options: RecordingOptions, settings: MeasurementSettings
) -> Assessment:
    """Both hands' tremor. `video` is the name under which it is reported."""
    sides = (SIDES[1], SIDES[0]) if options.mirrored else SIDES
    hands = [_HandAnalysis(tracks, index, options, settings) for index in (0, 1)]
    scale = _share_scale([hand for hand in hands if hand.postures] or hands)
    movements = [hand.rated_movement() for hand in hands]
    findings, signals, warnings = {}, {}, [*map(str, tracks.warnings), *_gap_warnings(tracks)]
    for side, hand, movement in zip(sides, hands, movements, strict=True):
        if movement is None:
            findings[side] = HandAssessment(status="failed", reason=hand.failure())
            continue
        findings[side] = hand.findings(movement)
        signals[side] = hand_signal(hand.time_s, hand.parts, movement, hand.postures[0], hand.px_per_cm)
        warnings += [f"{side} hand: {warning}" for warning in hand.warnings(movement)]
    return Assessment(
        video=video,
        status="ok" if signals else "failed",
        reason=None if signals else _joint_reason(findings),
        warnings=warnings,
        fps=round(tracks.fps, 2),
        duration_s=round(tracks.duration_s, 2),
        px_per_cm=round(scale.px_per_cm, 3) if scale else None,
        scale_source=scale.source if scale else None,
        scale_uncertainty=round(scale.uncertainty, 2) if scale else None,
        hands={side: findings[side] for side in SIDES},
        evidence=Evidence(signals, sketch(tracks, sides, movements, [hand.key_frames for hand in hands])),
    )


class _HandAnalysis:
    """One hand's evenly sampled paths, its postures (the task's first) and its scale."""

    def __init__(
        self, tracks: Tracks, index: int, options: RecordingOptions, settings: MeasurementSettings
    ) -> None:
        self._settings = settings
        self._confirmed = tracks.sure[:, index].any()
        real_s = tracks.time_s / tracks.slowdown
        rate = frame_rate(real_s)
        grid, self.parts = resample(real_s, tracks.movement[:, index].astype(float), rate)
        self._shake = np.nan_to_num(resample(real_s, tracks.shake, rate)[1])
        self._light = np.nan_to_num(resample(real_s, tracks.light, rate)[1])
        self.time_s, self._rate = grid * tracks.slowdown, frame_rate(grid)
        self._local_rate = local_rate(real_s, grid)  # a phone slows down in dim light
        self.parts[self._local_rate.round(1) < NYQUIST_FPS] = np.nan
        self._tracked = stretches(np.isfinite(self.parts[:, 0, 0]), self._rate)
        self.key_frames = np.isfinite(tracks.parts[:, index, 0, 0])
        self.scale = find_scale(tracks, index, self.key_frames, options) if self.key_frames.any() else None
        self.postures: list[Posture] = []
        if self.scale is None or held_s(self._tracked, self._rate) < settings.min_held_s:
            return
        if options.start is not None and options.end is not None:
            self.postures = [self._tracked]
        else:
            places = np.nanmean(self.parts, axis=0)  # the median part moves with the palm, not a finger
            centre_cm = (np.median(self.parts - places, axis=1) + places.mean(axis=0)) / self.px_per_cm
            self.postures = find_postures(centre_cm, self._rate, options.task, settings)
        if self.postures:
            start, end = self._span(self.postures[0])
            during = self.key_frames & (tracks.key_time_s >= start) & (tracks.key_time_s <= end)
            if during.any():
                self.key_frames, self.scale = during, find_scale(tracks, index, during, options) or self.scale

    @property
    def px_per_cm(self) -> float:
        assert self.scale is not None
        return self.scale.px_per_cm

    def rated_movement(self) -> Movement | None:
        """The movement in the task's posture. A still region not confirmed as a hand gives None."""
        movement = self.measure(self.postures[0]) if self.postures else None
        return movement if movement and (self._confirmed or movement.constancy) else None

    def measure(self, posture: Posture) -> Movement:
        least = self._settings.min_amplitude_cm * self.px_per_cm

        def largest(paths: np.ndarray, smallest: float) -> Movement:
            return largest_movement(paths, posture, self._rate, smallest, self._settings.min_signal_to_noise)

        movement = largest(self.parts, max(least, self._residual_shake(posture)))
        shake, lamp = largest(self._shake[:, None], least), largest(self._light[:, None, None], _FLICKER)
        # A camera that shakes in a rhythm blurs the hand twice in each cycle, and a lamp shifts its outline.
        for cause, multiple, size in (shake, 2, shake.peak_amplitude), (lamp, 1, _LAMP_CM * self.px_per_cm):
            if movement.frequency_hz and cause.frequency_hz and movement.peak_amplitude < size:
                false_hz = aliased(np.array(multiple * cause.frequency_hz), self._rate)
                if abs(movement.frequency_hz - false_hz) < 0.1 * multiple:
                    return largest(self.parts, size)
        return movement

    def findings(self, movement: Movement) -> HandAssessment:
        ratio, shake = self._settings.min_signal_to_noise, self._residual_shake(self.postures[0])
        floor_cm = max(movement.noise_floor, shake / ratio) / self.px_per_cm
        peak_cm = round(movement.peak_amplitude / self.px_per_cm, 3)
        frequency = movement.frequency_hz
        rating = 0 if frequency is None else rate_tremor(peak_cm)
        reason = self._why_not_zero(movement, floor_cm) if frequency is None else self._aliasing(movement)
        start, end = self._span(self.postures[0])
        return HandAssessment(
            status="ok",
            reason=reason,
            tremor=None if reason and not rating else frequency is not None,
            frequency_hz=None if frequency is None or reason else round(frequency, 2),
            amplitude_px=round(movement.amplitude, 2),
            amplitude_cm=round(movement.amplitude / self.px_per_cm, 3),
            peak_amplitude_cm=peak_cm,
            noise_floor_cm=round(floor_cm, 4),
            constancy=round(movement.constancy, 2),
            rating=None if reason and not rating else rating,
            px_per_cm=round(self.px_per_cm, 3),
            start_s=round(start, 2),
            end_s=round(end, 2),
        )

    def warnings(self, movement: Movement) -> Iterator[str]:
        if movement.frequency_hz is None:
            hz, sizes = spectrum(movement.positions, self._rate)
            fastest = (sizes * hz).argmax()
            if 1.2 < hz[fastest] < BAND_HZ[0] and sizes[fastest] > SLIGHT_CM * self.px_per_cm:
                yield f"it moves at about {hz[fastest]:.1f} Hz, which is slower than tremor"
        elif aliasing := self._aliasing(movement):
            yield aliasing
        for posture in self.postures[1:]:
            other = self.measure(posture)
            is_larger = not movement.constancy or other.peak_amplitude > 2 * movement.peak_amplitude
            if other.constancy and is_larger:
                start, end = self._span(posture)
                yield f"more tremor shows in a posture that is not rated, from {start:.1f} to {end:.1f} s"

    def failure(self) -> str:
        needed = self._settings.min_held_s
        seconds = len(self.time_s) / self._rate
        if seconds < needed:
            return f"too short: {seconds:.1f} s, where {needed:g} s are needed"
        if not self.key_frames.any():
            return "hand not in view"
        if not self._confirmed:
            return "no hand could be made out where the arm ends: it may be hidden"
        if self.scale is None:
            return "nothing in view gives a scale: give px_per_cm"
        if np.median(self._local_rate).round(1) < NYQUIST_FPS:
            return f"the video slows to under {NYQUIST_FPS} frames per second, which the Nyquist limit needs"
        return f"no posture is held in view for {needed:g} s"

    def _span(self, posture: Posture) -> tuple[float, float]:
        return float(self.time_s[posture[0].start]), float(self.time_s[posture[-1].stop - 1])

    def _residual_shake(self, posture: Posture) -> float:
        analytic = np.concatenate([in_band(self._shake[stretch], self._rate) for stretch in posture])
        return _RESIDUAL_SHAKE * 2 * float(np.median(np.linalg.norm(analytic, axis=1)))

    def _why_not_zero(self, movement: Movement, floor_cm: float) -> str | None:
        """Why a hand in which no rhythm was found still cannot be rated 0."""
        if self._settings.min_signal_to_noise * floor_cm > SLIGHT_CM:
            return f"the noise floor of {floor_cm:.2f} cm is too high to have shown a slight tremor"
        sustained_cm = movement.joined("sustained") / self.px_per_cm
        if np.median(sustained_cm) > SLIGHT_CM or sustained_cm.max() > THRESHOLDS_CM[0]:
            return f"it moves by {sustained_cm.max():.1f} cm in the tremor band, but in no one steady rhythm"
        if round(self._rate, 1) < BAND_HZ[0] + BAND_HZ[1] - 0.1:
            return f"at {self._rate:.3g} frames per second, a fast tremor would look like a slow movement"
        return None

    def _aliasing(self, movement: Movement) -> str | None:
        rates = np.concatenate([self._local_rate[stretch] for stretch in self.postures[0]])
        rate, frequency = np.median(rates[movement.joined("tremor")]), movement.frequency_hz or 0
        alias = abs(rate - frequency)
        if round(rate, 1) >= 23.9 or alias > BAND_HZ[1]:
            return None
        return f"at {rate:.3g} frames per second, {frequency:.1f} Hz and {alias:.1f} Hz look the same"


def _share_scale(hands: list[_HandAnalysis]) -> Scale | None:
    """The recording's scale. The hands take it too, unless one is much nearer the camera."""
    scales = [hand.scale for hand in hands if hand.scale is not None]
    if not scales:
        return None
    values = [scale.px_per_cm for scale in scales]
    shared = replace(max(scales, key=lambda scale: scale.uncertainty), px_per_cm=float(np.mean(values)))
    if max(values) < _SAME_SCALE * min(values):
        for hand in hands:
            hand.scale = hand.scale and shared
    return shared


def _gap_warnings(tracks: Tracks) -> Iterator[str]:
    steps = np.diff(tracks.time_s) / tracks.slowdown
    gaps = steps[steps > DROPPED_STEP * np.median(steps)]
    if len(gaps):
        left_out = (gaps >= MAX_GAP_S).sum()
        yield f"frames are missing in {len(gaps)} places: {left_out} of the gaps are too long to bridge"


def _joint_reason(findings: dict[Side, HandAssessment]) -> str | None:
    left, right = (findings[side].reason for side in SIDES)
    return left if left == right else f"left: {left}; right: {right}"
