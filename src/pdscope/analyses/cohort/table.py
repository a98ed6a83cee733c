"""The study's findings as one table, with a row for each hand."""

from collections.abc import Iterator
from typing import Any

from pdscope.core.tables import csv_text
from pdscope.study.plan import PlannedRecording, Study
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

Hand = dict[str, Any]


def gather(study: Study) -> list[Hand]:
    """Each hand's findings beside what the sheet says of it, in the sheet's order."""
    return [hand for planned in study.planned for hand in _hands(planned, study)]


def measurements_csv(hands: list[Hand]) -> str:
    return csv_text(COLUMNS, ([hand[name] for name in COLUMNS] for hand in hands))


def _hands(planned: PlannedRecording, study: Study) -> Iterator[Hand]:
    recording, assessment = planned.recording, Assessment.model_validate_json(planned.findings.read_bytes())
    shared = {
        **recording.model_dump(include={"participant", "video", *_CIRCUMSTANCES}),
        **assessment.model_dump(include=set(_OF_VIDEO)),
        "task": recording.options.task,
        "warnings": "; ".join(assessment.warnings),
        "sheet_row": recording.row,
        "page": f"pages/{planned.page_name}",
        "generated": study.generated,
        "video_sha256": study.sheet.digests[recording.path],
    }
    for side, hand in assessment.hands.items():
        yield shared | hand.model_dump() | {"hand": side, "clinician_rating": recording.rating(side)}
