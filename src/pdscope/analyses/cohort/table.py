"""A cohort's findings as one table, with a row for each hand."""

from collections.abc import Iterator
from typing import Any

from pdscope.core.tables import csv_text
from pdscope.sheet.recording import Recording
from pdscope.tremor.result import Assessment, HandAssessment

_CIRCUMSTANCES = ("visit", "date", "site", "diagnosis", "medication", "dbs", "holdout")
_OF_VIDEO = ("fps", "duration_s", "scale_source", "scale_uncertainty")
COLUMNS = (
    *("participant", "video", "hand", "task"),
    *HandAssessment.model_fields,
    *_OF_VIDEO,
    *("warnings", "clinician_rating"),
    *_CIRCUMSTANCES,
    *("sheet_row", "page", "generated", "video_sha256"),
)

HandRow = dict[str, Any]


def measurements_csv(hands: list[HandRow]) -> str:
    return csv_text(COLUMNS, ([hand[name] for name in COLUMNS] for hand in hands))


def hand_rows(
    recording: Recording, assessment: Assessment, page: str, generated: bool, sha256: str
) -> Iterator[HandRow]:
    """Each hand's findings, beside what the sheet says of it."""
    shared = {
        **recording.model_dump(include={"participant", "video", *_CIRCUMSTANCES}),
        **assessment.model_dump(include=set(_OF_VIDEO)),
        "task": recording.options.task,
        "warnings": "; ".join(assessment.warnings),
        "sheet_row": recording.row,
        "page": page,
        "generated": generated,
        "video_sha256": sha256,
    }
    for side, hand in assessment.hands.items():
        yield shared | hand.model_dump() | {"hand": side, "clinician_rating": recording.rating(side)}
