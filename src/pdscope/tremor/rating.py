"""MDS-UPDRS items 3.15 to 3.17, which go by the largest amplitude seen."""

from bisect import bisect_right

THRESHOLDS_CM = (1.0, 3.0, 10.0)  # where ratings 2, 3 and 4 begin
SLIGHT_CM = THRESHOLDS_CM[0] / 2  # a recording that could hide this much cannot be rated 0


def rate_tremor(peak_amplitude_cm: float) -> int:
    """The rating of a tremor that is present."""
    return 1 + bisect_right(THRESHOLDS_CM, peak_amplitude_cm)
