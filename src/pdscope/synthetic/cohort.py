"""The demo cohort: who is filmed, when and how. Planning it draws nothing, and so is quick."""

import csv
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, replace
from datetime import date, timedelta
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pdscope.core.errors import InputError
from pdscope.core.files import write_text
from pdscope.core.sides import SIDES
from pdscope.core.tables import csv_text
from pdscope.synthetic import patients
from pdscope.synthetic.person import Person
from pdscope.synthetic.scene import Camera, Posture, Scene

DIAGNOSES = ("PT", "ET", "DT", "FT", "NT", "PT")  # in turn, outside the held-out cohort
SITES = {"A": 1.0, "B": 1.15, "C": 0.87}  # and how large each one's rater judges a tremor to be
FIRST_DAY = date(2024, 1, 8)
GOLDEN = (5**0.5 - 1) / 2  # its multiples spread evenly, so that even a small cohort has every rating
TOO_SLOW, BADLY_AIMED = "filmed at 10 frames per second", "both hands out of view"
FAULTS = {2: TOO_SLOW, 8: BADLY_AIMED}  # the participants who have one more, unusable, recording


@dataclass(frozen=True)
class GeneratedRecording:
    name: str  # unique, and safe in a path
    participant: str
    scene: Scene
    row: dict[str, str | int | float]  # of the recordings sheet
    fault: str = ""  # why it truly cannot be measured

    @property
    def video(self) -> str:
        """The path of its video, relative to the sheet."""
        return str(self.row["video"])


class Exam(NamedTuple):
    task: str
    visit: int = 1
    medication: str = "off"
    dbs: str = ""
    fault: str = ""


def plan(
    seed: int = 0, participants: int = 20, size: tuple[int, int] = (1280, 720), seconds: float = 6.0
) -> list[GeneratedRecording]:
    """About 2.6 recordings for each participant. A larger cohort begins with the smaller one of its seed."""
    if seed < 0 or participants < 1 or seconds < 3:
        needs = "a seed of 0 or more, a participant, and at least 3 seconds"
        raise InputError(f"A generated cohort needs {needs}.")
    if min(size) < 120 or size[0] % 2 or size[1] % 2:
        raise InputError(f"A generated video's width and height must be even and at least 120, not {size}.")
    camera = Camera(size=(size[0], size[1]))
    return [each for number in range(participants) for each in _recordings(seed, number, camera, seconds)]


def write_cohort(recordings: list[GeneratedRecording], folder: Path, threads: int = 1) -> None:
    """The videos, `truth.csv` and, once they are whole, `recordings.csv`."""
    from pdscope.synthetic.render import render

    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(lambda each: render(each.scene, folder / each.video), recordings))
    write_truth(recordings, folder / "truth.csv")
    write_sheet(recordings, folder / "recordings.csv")


def write_sheet(recordings: Iterable[GeneratedRecording], path: Path | str) -> None:
    _write_csv([recording.row for recording in recordings], path)


def write_truth(recordings: Iterable[GeneratedRecording], path: Path | str) -> None:
    """A row for each hand, with the field names of `assess`. It needs no video."""
    from pdscope.synthetic.stage import truth_of

    rows = []
    for recording in recordings:
        truth = truth_of(recording.scene)
        setting = {"px_per_cm": truth.px_per_cm, "trunk_cm": truth.trunk_cm}
        setting |= {"start": truth.held[0], "end": truth.held[1]}
        for side, hand in truth.hands.items():
            row = {"video": recording.video, "participant": recording.participant, "hand": side}
            measures = {name: value for name, value in asdict(hand).items() if name != "wrist_px"}
            rows.append(row | measures | setting | {"fault": recording.fault, "generated": True})
    _write_csv(rows, path)


def _write_csv(rows: list[dict], path: Path | str) -> None:
    cells = ([round(v, 4) if isinstance(v, float) else v for v in row.values()] for row in rows)
    write_text(path, csv_text(list(rows[0]), cells))


def larger_tremors(truth: Path) -> dict[str, tuple[str, float]]:
    """The side and frequency of the larger tremor in each video, from a cohort's truth.csv."""
    with truth.open(encoding="utf-8") as file:
        hands = [hand for hand in csv.DictReader(file) if hand["frequency_hz"]]
    hands.sort(key=lambda hand: float(hand["amplitude_cm"]))
    return {hand["video"]: (hand["hand"], float(hand["frequency_hz"])) for hand in hands}


def _exams(number: int, held_out: bool) -> list[Exam]:
    if held_out:
        return [Exam("postural", 1, drug, dbs) for dbs in ("off", "on") for drug in ("off", "on")]
    exams = [Exam("rest"), Exam("postural")]
    if number % 8 == 1:
        exams += [Exam("postural", visit) for visit in (2, 3)]
    if number in FAULTS:
        exams += [Exam("postural", 2, fault=FAULTS[number])]
    return exams


def _recordings(seed: int, number: int, camera: Camera, seconds: float) -> Iterator[GeneratedRecording]:
    rng = np.random.default_rng([seed, number])
    participant, held_out = f"P{number + 1:03}", number % 7 == 5
    turn = number - (number + 1) // 7  # among those who are not held out
    diagnosis = "PT" if held_out else DIAGNOSES[turn % len(DIAGNOSES)]
    site = list(SITES)[(turn + turn // len(DIAGNOSES)) % len(SITES)]  # every site sees every diagnosis
    severity = np.clip((0.97 + GOLDEN * number) % 1 + rng.normal(0, 0.03), 0, 1)
    if held_out:  # those who have a stimulator are the worse affected
        severity = 0.65 + 0.35 * severity
    untreated_mm = np.exp(np.interp(severity, (0, 1), np.log(patients.SIZES_MM)))
    left_by_drug, left_by_dbs, growth = rng.uniform((0.25, 0.1, 1.0), (0.8, 0.5, 1.5))
    person_seed, traits_seed = rng.integers(2**31, size=2).tolist()
    first_day = FIRST_DAY + timedelta(int(rng.integers(180)))
    tape_error_cm = rng.normal(0, 1)

    for exam in _exams(number, held_out):
        scene = replace(_scene(site, exam, camera, seconds, rng), person_seed=person_seed)
        mm = untreated_mm * growth ** (exam.visit - 1)
        mm *= (left_by_drug if exam.medication == "on" else 1) * (left_by_dbs if exam.dbs == "on" else 1)
        mm, traits = min(mm, patients.SIZES_MM[1]), np.random.default_rng(traits_seed)
        hands = patients.tremors(diagnosis, mm, exam.task, scene.seconds, traits, rng)
        scene = replace(scene, left=hands.get("left"), right=hands.get("right"))
        state = f"_med-{exam.medication}_dbs-{exam.dbs}" if held_out else ""
        name = f"{participant}_v{exam.visit}_{exam.task}{state}"
        row: dict[str, str | int | float] = {
            "video": f"videos/{name}.mp4",
            "participant": participant,
            "task": exam.task,
            "left_rating": patients.rate(scene.left, scene.held, SITES[site], rng),
            "right_rating": patients.rate(scene.right, scene.held, SITES[site], rng),
            "diagnosis": diagnosis,
            "medication": exam.medication,
            "dbs": exam.dbs,
            "visit": exam.visit,
            "date": (first_day + timedelta(182 * (exam.visit - 1))).isoformat(),
            "site": site,
            "holdout": str(held_out).lower(),
            "trunk_cm": round(Person.of(scene).trunk + tape_error_cm) if site == "A" else "",
        }
        yield GeneratedRecording(name, participant, scene, row, exam.fault)


def _scene(site: str, exam: Exam, camera: Camera, seconds: float, rng: np.random.Generator) -> Scene:
    """Site A has a tripod and a tape measure, B holds the phone upright, and C has a dim, flickering lamp."""
    if site == "B":
        camera = replace(camera, size=camera.size[::-1], fps=30000 / 1001, shake=rng.uniform(0.4, 1))
    elif site == "C":
        camera = replace(camera, exposure_s=1 / 60, noise=2.2, crf=23, flicker_hz=10)
    postures: list[Posture] = ["lap", "armrests"] if exam.task == "rest" else ["forward", "forward", "raised"]
    raise_and_lower = exam.task == "postural" and rng.random() < 0.15
    return Scene(
        seed=int(rng.integers(2**31)),
        posture=postures[rng.integers(len(postures))],
        seconds=seconds + 2.6 * raise_and_lower,
        camera=replace(camera, fps=10) if exam.fault == TOO_SLOW else camera,
        raise_and_lower=raise_and_lower,
        out_of_view=SIDES if exam.fault == BADLY_AIMED else (),
    )
