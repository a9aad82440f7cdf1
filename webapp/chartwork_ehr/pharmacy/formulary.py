"""The clinic's formulary, with schedules under India's Drugs Rules, 1945. Model-written, with invented prices."""

import csv
import re
from importlib.resources import files
from typing import Literal, NamedTuple, cast

Schedule = Literal["OTC", "G", "H", "H1"]
GST_PERCENT = 5
"""On medicines, and included in their price."""

FAMILIES = {
    "Penicillins": ("amoxicillin", "ampicillin", "cloxacillin"),
    "Cephalosporins": ("cefadroxil", "cefalexin", "cefixime", "cefpodoxime", "cefuroxime"),
    "Macrolides": ("azithromycin", "clarithromycin", "erythromycin"),
    "Quinolones": ("ciprofloxacin", "levofloxacin", "moxifloxacin", "norfloxacin", "ofloxacin"),
    "Sulfonamide antibiotics": ("sulfamethoxazole",),
    "NSAIDs": ("aceclofenac", "aspirin", "diclofenac", "etoricoxib", "ibuprofen", "mefenamic acid", "naproxen"),
}
"""The allergy classes, with their ingredients."""

LOOK_ALIKES = (
    ("allopurinol", "atenolol"),
    ("alprazolam", "clonazepam", "lorazepam"),
    ("amitriptyline", "amlodipine"),
    ("amlodipine", "atenolol"),
    ("azathioprine", "azithromycin"),
    ("carbamazepine", "carbimazole"),
    ("cetirizine", "sertraline"),
    ("clobazam", "clonazepam"),
    ("folic acid", "folinic acid"),
    ("gabapentin", "pregabalin"),
    ("glibenclamide", "glipizide"),
    ("hydralazine", "hydrochlorothiazide", "hydroxyzine"),
    ("lamotrigine", "levetiracetam"),
    ("lamotrigine", "levothyroxine"),
    ("levetiracetam", "levofloxacin"),
    ("metformin", "metronidazole"),
    ("prednisolone", "propranolol"),
)
"""Names that are mistaken for each other. Most are on the lists of ISMP, the MHRA or UK pharmacies."""


def family_of(ingredient: str) -> str | None:
    """The key of `FAMILIES` that an ingredient belongs to, or None."""
    return next((family for family, members in FAMILIES.items() if ingredient in members), None)


class Medicine(NamedTuple):
    """One product of the formulary, in one strength and form."""

    code: str
    name: str
    schedule: Schedule
    price: int
    """In paise, for one tablet, capsule, sachet or bottle."""
    ingredients: tuple[str, ...]
    millilitres: int | None
    """In a bottle. A liquid is dosed in mL and supplied by the bottle."""
    to_order: bool
    """Bought in for a patient, so a branch does not keep it as a matter of course."""

    @property
    def look_alikes(self) -> str | None:
        """The medicines that this one is mistaken for. A combination's long name is not mistaken."""
        sets = [names for names in LOOK_ALIKES if len(self.ingredients) == 1 and self.ingredients[0] in names]
        return ", ".join(sorted({name for names in sets for name in names} - {*self.ingredients})) or None

    @property
    def caution(self) -> str | None:
        """The warning that names its look-alikes, if it has any."""
        return self.look_alikes and f"Not to be confused with {self.look_alikes}."

    @property
    def family(self) -> str | None:
        """The key of `FAMILIES` that one of its ingredients belongs to, if any does."""
        return next(filter(None, map(family_of, self.ingredients)), None)

    @property
    def milligrams(self) -> float | None:
        """In one tablet or capsule, or in 1 mL. None for a combination, and for what is not measured in mg or mcg."""
        strength = re.search(r" ([\d.]+) (mg|mcg)(?:/(\d+) mL)? ", self.name)
        if not strength or len(self.ingredients) > 1:
            return None
        return float(strength[1]) / (1000 if strength[2] == "mcg" else 1) / int(strength[3] or 1)


def _medicine(row: dict[str, str]) -> Medicine:
    name = row["name"]
    return Medicine(
        code=re.sub(r"[ +/]+", "-", re.sub(r"(?<=\d) .*", "", name.lower())),
        name=name,
        schedule=cast(Schedule, row["schedule"]),
        price=round(float(row["rupees"]) * 100),
        ingredients=tuple((row["ingredients"] or name.split()[0].lower()).split("+")),
        millilitres=int(row["millilitres"]) if row["millilitres"] else None,
        to_order=bool(row["to_order"]),
    )


_ROWS = csv.DictReader((files(__package__) / "formulary.csv").read_text(encoding="utf-8").splitlines())
MEDICINES = {medicine.code: medicine for medicine in map(_medicine, _ROWS)}
"""The formulary, by the code that prescriptions and batches name."""
INGREDIENTS = sorted({ingredient for medicine in MEDICINES.values() for ingredient in medicine.ingredients})
