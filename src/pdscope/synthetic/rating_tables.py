"""Generated MDS-UPDRS tables in PPMI's layout. They describe nobody.

A rating is a thresholded mix of overall severity, a domain (gait, tremor and so on), the worse side,
the person's own tendency on that item, and noise. Severity grows between visits and falls ON medication.
"""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pdscope.core.files import write_text
from pdscope.core.tables import csv_text
from pdscope.scales.items import HIGHEST_RATING, ITEMS

# Each domain's loading on overall severity and on itself, and its items with the level at which they begin.
_DOMAINS = {
    "mood": (0.35, 0.55, {"1.1": 0.5, "1.2": 1.4, "1.3": 0.5, "1.4": 0.4, "1.5": 0.8, "1.6": 1.7}),
    "body": (0.45, 0.45, {"1.7": -0.3, "1.8": -0.5, "1.9": -0.3, "1.10": -0.3, "1.11": 0,
                          "1.12": 0.4, "1.13": -0.4}),
    "voice": (0.55, 0.45, {"2.1": 0, "2.2": 0, "2.3": 0.7, "3.1": -0.4, "3.2": -0.9}),
    "daily": (0.68, 0.38, {"2.4": 0, "2.5": -0.3, "2.6": 0.2, "2.7": -0.7, "2.8": -0.2,
                           "2.9": 0, "2.11": -0.4}),
    "gait": (0.62, 0.45, {"2.12": -0.3, "2.13": 0.8, "3.9": 0.7, "3.10": -0.6, "3.11": 1.5,
                          "3.12": 0.9, "3.13": -0.5}),
    "stiffness": (0.35, 0.52, {"3.3": -0.15}),
    "slowness": (0.52, 0.46, {"3.4": -0.7, "3.5": -0.4, "3.6": -0.3, "3.7": -0.6, "3.8": 0, "3.14": -0.9}),
    "tremor": (0.08, 0.62, {"2.10": -0.7, "3.15": 0.45, "3.16": 0.5, "3.17": 0.85, "3.18": -0.2}),
    "dyskinesia": (0.3, 0.8, {"4.1": 0.8, "4.2": 1.4}),
    "wearing off": (0.4, 0.75, {"4.3": 0.2, "4.4": 0.4, "4.5": 0.3, "4.6": 1.1}),
}  # fmt: skip
_RESPONSE = {
    "slowness": 0.5,
    "stiffness": 0.5,
    "tremor": 0.55,
    "gait": 0.3,
    "voice": 0.25,
}  # of the exam, to a dose
_STEP = 0.92  # between one rating and the next
_VISITS = {
    "BL": 0,
    "V02": 6,
    "V04": 12,
    "V05": 18,
    "V06": 24,
    "V08": 36,
    "V10": 48,
    "V12": 60,
    "V13": 72,
    "V14": 84,
}
_FILES = {
    "MDS-UPDRS_Part_I": (r"1\.[1-6]", "NUPDRS1", "NP1RTOT"),
    "MDS-UPDRS_Part_I_Patient_Questionnaire": (r"1\.([7-9]|1\d)", "NUPDRS1P", "NP1PTOT"),
    "MDS_UPDRS_Part_II__Patient_Questionnaire": (r"2\..*", "NUPDRS2P", "NP2PTOT"),
    "MDS-UPDRS_Part_III": (r"3\..*", "NUPDRDOSE3", "NP3TOT"),
    "MDS-UPDRS_Part_IV__Motor_Complications": (r"4\..*", "NUPDRS4", "NP4TOT"),
}
_RATINGS = [
    (item.number, column, site)
    for item in ITEMS.values()
    for column, site in zip(item.ppmi, item.sites or [""], strict=True)
]
_ITEM = np.array([list(ITEMS).index(number) for number, _, _ in _RATINGS])
_DOMAIN = np.array([next(at for at, d in enumerate(_DOMAINS.values()) if n in d[2]) for n, _, _ in _RATINGS])
_GENERAL, _SPECIFIC = np.array([domain[:2] for domain in _DOMAINS.values()])[_DOMAIN].T
_ONSET = np.array(
    [next(d[2][number] for d in _DOMAINS.values() if number in d[2]) for number, _, _ in _RATINGS]
)
_SIDE = np.array([{"R": 1, "L": -1}.get(site[:1], 0) * (site != "LipJaw") for _, _, site in _RATINGS])
_EXAMINED = np.array([number.startswith("3") for number, _, _ in _RATINGS])
_RELIEF = np.array([_RESPONSE.get(name, 0) for name in _DOMAINS])[_DOMAIN] * _EXAMINED

Row = dict[str, object]


@dataclass(frozen=True)
class Design:
    """A cohort whose tables give exactly `rows` assessments, of which `complete` are usable."""

    rows: int
    complete: int
    first_id: int = 3000
    visits: int = len(_VISITS)
    severity: float = 0.0
    controls: float = 0.2  # their share of the participants
    early: bool = True  # enrolled before treatment, when Part IV is not asked


# The paper's sizes. Its validation cohort was seen once, later in the disease; ours twice, to show change.
TRAINING = Design(rows=15_986, complete=7_594, severity=-0.35)
VALIDATION = Design(rows=402, complete=377, first_id=90_000, visits=2, severity=0.6, controls=0, early=False)


def write_demo(folder: Path, seed: int) -> None:
    """Write `training` and `validation` folders, and last a note that says what they are."""
    write_download(folder / "training", TRAINING, seed)
    write_download(folder / "validation", VALIDATION, seed)
    write_text(folder / "README.txt", "Generated tables in PPMI's layout. They describe no real person.\n")


def write_download(folder: Path, design: Design, seed: int) -> None:
    random = np.random.default_rng([seed, design.first_id])
    tables: dict[str, list[Row]] = {name: [] for name in (*_FILES, "Participant_Status", "Demographics")}
    room = {True: design.complete, False: design.rows - design.complete}
    patno = design.first_id
    while any(room.values()):
        patno += 1
        _add_person(tables, room, patno, design, random)
    for name, rows in tables.items():
        columns = list(rows[0]) if rows else ["PATNO"]
        write_text(folder / f"{name}_01Jan2025.csv", csv_text(columns, (row.values() for row in rows)))


def _add_person(
    tables: dict[str, list[Row]],
    room: dict[bool, int],
    patno: int,
    design: Design,
    random: np.random.Generator,
) -> None:
    control = random.random() < design.controls and room[False] > 0
    enrolled = random.integers(2011 * 12, 2017 * 12)
    tables["Participant_Status"].append(
        {
            "PATNO": patno,
            "COHORT": 1 + control,
            "COHORT_DEFINITION": "Healthy Control" if control else "Parkinson's Disease",
        }
    )
    born = enrolled - int(12 * random.normal(62 if design.early else 67, 9))
    tables["Demographics"].append(
        {"PATNO": patno, "SEX": int(random.random() < 0.63), "BIRTHDT": _date(born)}
    )
    severity, pace = (-3.0, 0.0) if control else (random.normal(design.severity, 0.8), random.gamma(3, 0.05))
    domains = random.normal(-1.5 * control, 0.85, len(_DOMAINS))
    own = random.normal(0, 0.36, len(ITEMS))[_ITEM] + _SIDE * random.choice([-1, 1]) * random.normal(
        0.4, 0.15
    )
    treated_from = np.inf if control else random.gamma(2.2, 13) if design.early else 0
    for visit, month in list(_VISITS.items())[: random.integers(design.visits // 2, design.visits + 1)]:
        domains = domains + random.normal(0, 0.15, len(_DOMAINS))
        now = severity + pace * month / 12 + random.normal(0, 0.25)
        level = (
            _GENERAL * now
            + _SPECIFIC * (domains + random.normal(0, 0.35, len(_DOMAINS)))[_DOMAIN]
            + own
            - _ONSET
        )
        treated = not control and (month >= treated_from or not room[False])
        states = [""] if not treated else ["OFF", "ON"] if design.early and random.random() < 0.5 else ["ON"]
        keys = {"PATNO": patno, "EVENT_ID": visit, "INFODT": _date(enrolled + month)}
        for exam, state in enumerate(states):
            complete = treated and bool(room[True]) and (random.random() > 0.06 or not room[False])
            if not room[complete]:
                return
            room[complete] -= 1
            noise = random.normal(0, 0.3, len(ITEMS))[_ITEM] + random.normal(0, 0.38, len(_RATINGS))
            latent = level + noise - _RELIEF * ((state == "ON") - 0.5 * treated)
            ratings = np.ceil(latent / _STEP).clip(0, HIGHEST_RATING).astype(int).tolist()
            if treated and not complete:
                ratings[random.choice(np.flatnonzero(_EXAMINED))] = 101 if random.random() < 0.5 else None
            stage = 0 if control else int(np.clip(round(1.9 + 0.5 * now + random.normal(0, 0.3)), 1, 5))
            context = {"PDTRTMNT": int(treated), "PDSTATE": state, "NHY": stage}
            for name, (_, page, total) in _FILES.items():
                if page == "NUPDRDOSE3" or (exam == 0 and (treated or page != "NUPDRS4")):
                    tables[name].append(_row(name, keys | {"PAG_NAME": page}, ratings, total, context))


_HELD = {
    name: [at for at, r in enumerate(_RATINGS) if re.fullmatch(file[0], r[0])]
    for name, file in _FILES.items()
}


def _row(name: str, keys: Row, ratings: list, total: str, context: Row) -> Row:
    cells = {_RATINGS[at][1]: ratings[at] for at in _HELD[name]}
    row = keys | cells | {total: None if {None, 101} & set(cells.values()) else sum(cells.values())}
    if total == "NP4TOT":  # hours and percentages, which are not ratings
        hours = 3 * cells["NP4OFF"]
        row |= {"NP4OFFNUM": hours, "NP4OFFDEN": 16, "NP4OFFPCT": round(hours / 0.16)}
    return row | context if total == "NP3TOT" else row


def _date(month: int) -> str:
    return f"{month % 12 + 1:02}/{month // 12}"
