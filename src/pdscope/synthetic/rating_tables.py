"""Generated MDS-UPDRS tables in PPMI's layout. They describe nobody.

A rating is a thresholded mix of overall severity, a domain (gait, tremor and so on), the worse side,
the person's own tendency on that item, and noise. Severity grows between visits and falls ON medication.
"""

from collections.abc import Iterator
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
# How far a dose lowers each domain in the exam.
_RESPONSE = {"slowness": 0.5, "stiffness": 0.5, "tremor": 0.55, "gait": 0.3, "voice": 0.25}
_STEP = 0.92  # between one rating and the next
_MONTHS = {0: 0, 2: 6, 4: 12, 5: 18, 6: 24, 8: 36, 10: 48, 12: 60, 13: 72, 14: 84}  # by the visit's number
_VISITS = [(f"V{number:02}" if number else "BL", month) for number, month in _MONTHS.items()]
# The ratings in each file, its page's name, and its column for their total.
_FILES = {
    "MDS-UPDRS_Part_I": (slice(0, 6), "NUPDRS1", "NP1RTOT"),
    "MDS-UPDRS_Part_I_Patient_Questionnaire": (slice(6, 13), "NUPDRS1P", "NP1PTOT"),
    "MDS_UPDRS_Part_II__Patient_Questionnaire": (slice(13, 26), "NUPDRS2P", "NP2PTOT"),
    "MDS-UPDRS_Part_III": (slice(26, 59), "NUPDRDOSE3", "NP3TOT"),
    "MDS-UPDRS_Part_IV__Motor_Complications": (slice(59, 65), "NUPDRS4", "NP4TOT"),
}

# Each of these has an entry for each of the 65 ratings.
_COLUMNS = [column for item in ITEMS.values() for column in item.ppmi]
_NUMBERS = [item.number for item in ITEMS.values() for _ in item.ppmi]
_SITES = [site for item in ITEMS.values() for site in item.sites or [""]]
_ITEM = np.array([list(ITEMS).index(number) for number in _NUMBERS])
_PLACES = {n: (at, onset) for at, domain in enumerate(_DOMAINS.values()) for n, onset in domain[2].items()}
_DOMAIN, _ONSET = (np.array([_PLACES[number][at] for number in _NUMBERS]) for at in (0, 1))
_GENERAL, _SPECIFIC = np.array([domain[:2] for domain in _DOMAINS.values()])[_DOMAIN].T
_SIDE = np.array([{"R": 1, "L": -1}.get(site[:1], 0) * (site != "LipJaw") for site in _SITES])
_EXAMINED = np.array([number.startswith("3") for number in _NUMBERS])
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
        for name, row in _person(room, design, random):
            tables[name].append({"PATNO": patno} | row)
    for name, rows in tables.items():
        columns = list(rows[0]) if rows else ["PATNO"]
        write_text(folder / f"{name}_01Jan2025.csv", csv_text(columns, (row.values() for row in rows)))


def _person(room: dict[bool, int], design: Design, random: np.random.Generator) -> Iterator[tuple[str, Row]]:
    """One participant's rows, each with its table. They use up `room` for complete and incomplete exams."""
    control = random.random() < design.controls and room[False] > 0
    enrolled = random.integers(2011 * 12, 2017 * 12)
    cohort = "Healthy Control" if control else "Parkinson's Disease"
    yield "Participant_Status", {"COHORT": 1 + control, "COHORT_DEFINITION": cohort}
    born = enrolled - int(12 * random.normal(62 if design.early else 67, 9))
    yield "Demographics", {"SEX": int(random.random() < 0.63), "BIRTHDT": _date(born)}
    severity, pace = (-3.0, 0.0) if control else (random.normal(design.severity, 0.8), random.gamma(3, 0.05))
    domains = random.normal(-1.5 * control, 0.85, len(_DOMAINS))
    tendency = random.normal(0, 0.36, len(ITEMS))[_ITEM]
    own = tendency + _SIDE * random.choice([-1, 1]) * random.normal(0.4, 0.15)
    treated_from = np.inf if control else random.gamma(2.2, 13) if design.early else 0
    for visit, month in _VISITS[: random.integers(design.visits // 2, design.visits + 1)]:
        domains = domains + random.normal(0, 0.15, len(_DOMAINS))
        now = severity + pace * month / 12 + random.normal(0, 0.25)
        domains_now = domains + random.normal(0, 0.35, len(_DOMAINS))
        level = _GENERAL * now + _SPECIFIC * domains_now[_DOMAIN] + own - _ONSET
        treated = not control and (month >= treated_from or not room[False])
        states = [""] if not treated else ["OFF", "ON"] if design.early and random.random() < 0.5 else ["ON"]
        keys = {"EVENT_ID": visit, "INFODT": _date(enrolled + month)}
        for exam, state in enumerate(states):
            complete = treated and bool(room[True]) and (random.random() > 0.06 or not room[False])
            if not room[complete]:
                return
            room[complete] -= 1
            noise = random.normal(0, 0.3, len(ITEMS))[_ITEM] + random.normal(0, 0.38, len(_COLUMNS))
            latent = level + noise - _RELIEF * ((state == "ON") - 0.5 * treated)
            ratings = np.ceil(latent / _STEP).clip(0, HIGHEST_RATING).astype(int).tolist()
            if treated and not complete:
                ratings[random.choice(np.flatnonzero(_EXAMINED))] = 101 if random.random() < 0.5 else None
            stage = 0 if control else int(np.clip(round(1.9 + 0.5 * now + random.normal(0, 0.3)), 1, 5))
            context = {"PDTRTMNT": int(treated), "PDSTATE": state, "NHY": stage}
            for name, (held, page, total) in _FILES.items():
                if page == "NUPDRDOSE3" or (exam == 0 and (treated or page != "NUPDRS4")):
                    cells = dict(zip(_COLUMNS[held], ratings[held], strict=True))
                    yield name, _row(keys | {"PAG_NAME": page}, cells, total, context)


def _row(keys: Row, cells: dict, total: str, context: Row) -> Row:
    row = keys | cells | {total: None if {None, 101} & set(cells.values()) else sum(cells.values())}
    if total == "NP4TOT":  # hours and percentages, which are not ratings
        hours = 3 * cells["NP4OFF"]
        row |= {"NP4OFFNUM": hours, "NP4OFFDEN": 16, "NP4OFFPCT": round(hours / 0.16)}
    return row | context if total == "NP3TOT" else row


def _date(month: int) -> str:
    return f"{month % 12 + 1:02}/{month // 12}"
