"""What the severity study has to compute, and the key under which each result is stored."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from pdscope.analyses.severity.cropping import CropJob, window_settings
from pdscope.analyses.severity.hands import Filmed, Hands
from pdscope.analyses.severity.settings import LEARNERS
from pdscope.study.files import STORE
from pdscope.study.keys import code_key, import_key, key, versions
from pdscope.study.plan import JOBS, REPORT_LIBRARIES, PlannedRecording, Study, order_job
from pdscope.study.poses import stored_poses

CLIPS, SEVERITY = STORE / "clips", STORE / "severity"
_CROP_JOB = "severity/cropping.py"
_LIBRARIES = ("numba", "numpy", "scikit-learn", "scipy")


class SeverityPlan:
    """Paths for the rules. `study` is called when one is asked for, since the demo's sheet comes late."""

    def __init__(self, study: Callable[[], Study]) -> None:
        self._study = study

    @cached_property
    def hands(self) -> Hands:
        study = self._study()
        settings = study.settings.severity.reduced() if study.settings.is_demo else study.settings.severity
        hands = Hands(
            settings=settings,
            measurement=study.settings.measurement,
            scale=study.settings.rating_scale,
            filmed=[],
        )
        for planned in study.planned:
            filmed = Filmed(page=f"pages/{planned.page_name}", **_fields(planned))
            on_task = planned.recording.options.task.lower() == settings.task.lower()
            (hands.filmed if on_task else hands.other_tasks).append(filmed)
        if hands.needs():
            return hands
        for filmed in hands.filmed if "conv_lstm" in settings.models else []:
            filmed.clips = self._order_clips(filmed, hands)
        for filmed in hands.filmed + hands.other_tasks if "random_forest" in settings.models else []:
            filmed.poses = stored_poses(study, filmed.recording)
        return hands

    @cached_property
    def runs(self) -> bool:
        return self.hands.needs() is None

    @cached_property
    def job(self) -> Path:
        return JOBS / f"{order_job(self.hands, key(self.hands))}.json"

    @cached_property
    def folds(self) -> Path:
        hands, digests = self.hands, self._study().sheet.digests
        sheet = [hands.column(name).tolist() for name in ("participant", "site", "holdout")]
        videos = [digests[filmed.recording.path] for filmed in hands.filmed]
        rule = hands.settings.model_dump(include={"folds", "fold_seed", "leave_site_out"})
        code = _code("splitting", "folds"), versions(*_LIBRARIES)
        return SEVERITY / "folds" / f"{key(sheet, hands.labels().tolist(), videos, rule, code)}.json"

    def inputs(self, model: str) -> list[Path]:
        """The stored files from which a model learns."""
        names = {"conv_lstm": ["clips"], "random_forest": ["poses", "findings"]}.get(model, ["findings"])
        return [getattr(filmed, name) for filmed in self.hands.filmed for name in names]

    @cached_property
    def answers(self) -> dict[str, list[Path]]:
        """Each trained model's predictions: a file for each fold of the network, one for a baseline."""
        settings = self.hands.settings
        found: dict[str, list[Path]] = {}
        shared = self.folds, self.hands.scale, settings.task, settings.class_starts, versions(*_LIBRARIES)
        for model in settings.models if self.runs else ():
            if model == "conv_lstm":
                own: object = settings.training, _code("network_job", "train"), versions("torch")
                names = [*map(str, range(settings.folds)), *self.hands.sites()]
            elif model in LEARNERS:
                own = settings.forest if model == "random_forest" else None, _code("baselines", "baseline")
                names = ["all"]
            else:
                continue
            folder = SEVERITY / model / key(shared, self.inputs(model), own)
            found[model] = [folder / f"{name}.json" for name in names]
        return found

    def evidence(self) -> list[Path]:
        """All that the statistics read."""
        if not self.runs:
            return []
        poses = [filmed.poses for filmed in self.hands.filmed + self.hands.other_tasks if filmed.poses]
        answers = [path for paths in self.answers.values() for path in paths]
        return [self.folds, *self.inputs("measured"), *poses, *answers]

    @cached_property
    def analysis(self) -> Path:
        """The folder of the statistics, the tables and the finished models."""
        code = _code("outputs", "analyse"), versions(*REPORT_LIBRARIES)
        return SEVERITY / "analysis" / key(self.hands, self.answers, code)

    def result(self, name: str, model: str | None = None) -> Path | None:
        """A file of the analysis, if this study has it."""
        return self.analysis / name if self.runs and (model is None or model in self.answers) else None

    @cached_property
    def section(self) -> Path:
        code = (
            import_key("pdscope.report.severity"),
            code_key("report/templates", "scripts/severity_section.py"),
        )
        return SEVERITY / "section" / f"{key(self.analysis, code)}.json"

    def _order_clips(self, filmed: Filmed, hands: Hands) -> Path:
        recording = filmed.recording
        job = CropJob(
            path=recording.path,
            digest=self._study().sheet.digests[recording.path],
            options=recording.options,
            measurement=window_settings(hands.measurement),
            settings=hands.settings.crop,
        )
        # Without the path, so that a video can be moved or renamed and is not decoded again.
        code = import_key("pdscope.analyses.severity.clips"), code_key(_CROP_JOB)
        clips = CLIPS / f"{key(filmed.tracks, job.model_dump(exclude={'path'}), code)}.safetensors"
        return self._study().steps.order("severity_crop", job, clips, reads=[filmed.tracks])


def _fields(planned: PlannedRecording) -> dict:
    return {"recording": planned.recording, "tracks": planned.tracks, "findings": planned.findings}


def _code(module: str, script: str) -> tuple[str, str]:
    return import_key(f"pdscope.analyses.severity.{module}"), code_key(f"scripts/severity_{script}.py")
