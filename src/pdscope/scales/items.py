"""The MDS-UPDRS: 65 ratings in 50 items. Its wording is under copyright, so only short tags are here."""

from dataclasses import dataclass

HIGHEST_RATING = 4
PARTS = ("I", "II", "III", "IV")

_SIDES = ("R", "L")
_LIMBS = ("RUE", "LUE", "RLE", "LLE")


@dataclass(frozen=True)
class Item:
    """One item. Its value is the sum of its ratings, of which it has one for each site."""

    number: str  # text, since 1.1 is not 1.10
    label: str
    ppmi: tuple[str, ...]  # the column of each rating
    sites: tuple[str, ...] = ()

    @property
    def part(self) -> str:
        return PARTS[int(self.number[0]) - 1]

    @property
    def ratings(self) -> tuple[str, ...]:
        return tuple(self.number + letter for letter in "abcde"[: len(self.sites)]) or (self.number,)

    @property
    def highest(self) -> int:
        return HIGHEST_RATING * len(self.ppmi)


def _part(digit: int, *items: tuple[str, str] | tuple[str, str, tuple[str, ...]]) -> dict[str, Item]:
    return {
        f"{digit}.{n}": Item(
            f"{digit}.{n}", item[0], tuple(f"NP{digit}{c}" for c in item[1].split()), *item[2:]
        )
        for n, item in enumerate(items, 1)
    }


ITEMS = {
    **_part(
        1,
        ("cognition", "COG"),
        ("hallucinations", "HALL"),
        ("low mood", "DPRS"),
        ("anxiety", "ANXS"),
        ("apathy", "APAT"),
        ("dopamine dysregulation", "DDS"),
        ("night sleep", "SLPN"),
        ("day sleepiness", "SLPD"),
        ("pain", "PAIN"),
        ("bladder", "URIN"),
        ("constipation", "CNST"),
        ("light-headedness", "LTHD"),
        ("fatigue", "FATG"),
    ),
    **_part(
        2,
        ("speech, reported", "SPCH"),
        ("drooling", "SALV"),
        ("swallowing", "SWAL"),
        ("eating", "EAT"),
        ("dressing", "DRES"),
        ("hygiene", "HYGN"),
        ("handwriting", "HWRT"),
        ("hobbies", "HOBB"),
        ("turning in bed", "TURN"),
        ("tremor, reported", "TRMR"),
        ("getting up", "RISE"),
        ("walking and balance", "WALK"),
        ("freezing, reported", "FREZ"),
    ),
    **_part(
        3,
        ("speech, examined", "SPCH"),
        ("facial movement", "FACXP"),
        ("rigidity", "RIGN RIGRU RIGLU RIGRL RIGLL", ("Neck", *_LIMBS)),
        ("finger tapping", "FTAPR FTAPL", _SIDES),
        ("hand movement", "HMOVR HMOVL", _SIDES),
        ("hand turning", "PRSPR PRSPL", _SIDES),
        ("toe tapping", "TTAPR TTAPL", _SIDES),
        ("leg agility", "LGAGR LGAGL", _SIDES),
        ("rising from a chair", "RISNG"),
        ("gait", "GAIT"),
        ("freezing, examined", "FRZGT"),
        ("postural stability", "PSTBL"),
        ("posture", "POSTR"),
        ("body bradykinesia", "BRADY"),
        ("postural tremor", "PTRMR PTRML", _SIDES),
        ("kinetic tremor", "KTRMR KTRML", _SIDES),
        ("rest tremor size", "RTARU RTALU RTARL RTALL RTALJ", (*_LIMBS, "LipJaw")),
        ("rest tremor constancy", "RTCON"),
    ),
    **_part(
        4,
        ("time with dyskinesia", "WDYSK"),
        ("dyskinesia impact", "DYSKI"),
        ("time OFF", "OFF"),
        ("fluctuation impact", "FLCTI"),
        ("fluctuation complexity", "FLCTX"),
        ("OFF dystonia", "DYSTN"),
    ),
}
ITEM_OF = {rating: item for item in ITEMS.values() for rating in (item.number, *item.ratings)}

# Morinan et al. 2022. A remote form has no item that needs a touch, or a view of the legs.
IN_PERSON = frozenset({"3.3", "3.7", "3.8", "3.10", "3.11", "3.12", "3.13", "3.14"})
PUBLISHED_ITEMS = {
    "any_item": ("1.13", "2.1", "2.5", "2.10", "3.5", "3.7", "3.13", "4.3"),
    "remote": ("1.13", "2.5", "2.10", "2.12", "3.2", "3.4", "3.9", "4.3"),
}
PUBLISHED_SLOPE, PUBLISHED_INTERCEPT = 4.87, 5.59  # of the remote form; the other's line is not given
PUBLISHED_CAVEAT = (
    "The published line (4.87 × sum + 5.59) is applied with item 3.4 as right plus left. "
    "That is an inference: the paper's main text does not say how an item's ratings combine."
)
