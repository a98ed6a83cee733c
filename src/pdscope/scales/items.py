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
    stems: str  # PPMI's column for each rating, without the part's prefix
    sites: tuple[str, ...] = ()

    @property
    def part(self) -> str:
        return PARTS[int(self.number[0]) - 1]

    @property
    def ppmi(self) -> tuple[str, ...]:
        return tuple(f"NP{self.number[0]}{stem}" for stem in self.stems.split())

    @property
    def ratings(self) -> tuple[str, ...]:
        return tuple(self.number + letter for letter in "abcde"[: len(self.sites)]) or (self.number,)

    @property
    def highest(self) -> int:
        return HIGHEST_RATING * len(self.ppmi)


_ITEMS = (
    Item("1.1", "cognition", "COG"),
    Item("1.2", "hallucinations", "HALL"),
    Item("1.3", "low mood", "DPRS"),
    Item("1.4", "anxiety", "ANXS"),
    Item("1.5", "apathy", "APAT"),
    Item("1.6", "dopamine dysregulation", "DDS"),
    Item("1.7", "night sleep", "SLPN"),
    Item("1.8", "day sleepiness", "SLPD"),
    Item("1.9", "pain", "PAIN"),
    Item("1.10", "bladder", "URIN"),
    Item("1.11", "constipation", "CNST"),
    Item("1.12", "light-headedness", "LTHD"),
    Item("1.13", "fatigue", "FATG"),
    Item("2.1", "speech, reported", "SPCH"),
    Item("2.2", "drooling", "SALV"),
    Item("2.3", "swallowing", "SWAL"),
    Item("2.4", "eating", "EAT"),
    Item("2.5", "dressing", "DRES"),
    Item("2.6", "hygiene", "HYGN"),
    Item("2.7", "handwriting", "HWRT"),
    Item("2.8", "hobbies", "HOBB"),
    Item("2.9", "turning in bed", "TURN"),
    Item("2.10", "tremor, reported", "TRMR"),
    Item("2.11", "getting up", "RISE"),
    Item("2.12", "walking and balance", "WALK"),
    Item("2.13", "freezing, reported", "FREZ"),
    Item("3.1", "speech, examined", "SPCH"),
    Item("3.2", "facial movement", "FACXP"),
    Item("3.3", "rigidity", "RIGN RIGRU RIGLU RIGRL RIGLL", ("Neck", *_LIMBS)),
    Item("3.4", "finger tapping", "FTAPR FTAPL", _SIDES),
    Item("3.5", "hand movement", "HMOVR HMOVL", _SIDES),
    Item("3.6", "hand turning", "PRSPR PRSPL", _SIDES),
    Item("3.7", "toe tapping", "TTAPR TTAPL", _SIDES),
    Item("3.8", "leg agility", "LGAGR LGAGL", _SIDES),
    Item("3.9", "rising from a chair", "RISNG"),
    Item("3.10", "gait", "GAIT"),
    Item("3.11", "freezing, examined", "FRZGT"),
    Item("3.12", "postural stability", "PSTBL"),
    Item("3.13", "posture", "POSTR"),
    Item("3.14", "body bradykinesia", "BRADY"),
    Item("3.15", "postural tremor", "PTRMR PTRML", _SIDES),
    Item("3.16", "kinetic tremor", "KTRMR KTRML", _SIDES),
    Item("3.17", "rest tremor size", "RTARU RTALU RTARL RTALL RTALJ", (*_LIMBS, "LipJaw")),
    Item("3.18", "rest tremor constancy", "RTCON"),
    Item("4.1", "time with dyskinesia", "WDYSK"),
    Item("4.2", "dyskinesia impact", "DYSKI"),
    Item("4.3", "time OFF", "OFF"),
    Item("4.4", "fluctuation impact", "FLCTI"),
    Item("4.5", "fluctuation complexity", "FLCTX"),
    Item("4.6", "OFF dystonia", "DYSTN"),
)
ITEMS = {item.number: item for item in _ITEMS}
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
