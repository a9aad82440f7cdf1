"""The patients of ward_round_moves, each with the notes that decide what becomes of them."""

from datetime import time, timedelta
from typing import NamedTuple

from chartwork_ehr import records as r
from chartwork_ehr.generate.billing import leave_unbilled
from chartwork_ehr.wards.records import Admission, Bed, WardNote
from chartwork_tasks.kit.loinc import PLATELETS
from cua_harness.authoring import Clinic
from cua_harness.authoring.catalogues import PROBLEMS, VITALS, convert
from cua_harness.authoring.dates import at
from cua_harness.authoring.staging import admit, ward_note

_FEVERS = {
    "A75.3": "An eschar has been found in the armpit, and the IgM test is positive: scrub typhus. Doxycycline begun.",
    "A27.9": "Had waded through flood water, and the IgM test is positive: leptospirosis. Ceftriaxone goes on.",
    "A01.4": "Blood culture has grown Salmonella Paratyphi A: paratyphoid fever. Bowels normal. Same antibiotic.",
    "B51.9": "The second smear shows P. vivax: vivax malaria, with no complication. Changed to chloroquine.",
}
_TREATED_WITH = {"A75.3": "doxycycline", "A27.9": "ceftriaxone", "A01.4": "ceftriaxone", "B51.9": "chloroquine"}
_CAUGHT = (
    "Asked to look at the leg, which is no worse. Mentions cramps and four watery stools since the round, probably "
    "infective; sample sent. Drinking well, and no bleeding. Heparin as charted.",
    "Asked about itching. Not the heparin: crops of blisters on the face and trunk, typical of chickenpox, which a "
    "child at home has had. Chest clear. Calamine, and aciclovir begun. The calf is softer.",
    "New cough and aches, so checked for an embolus: no chest pain, SpO2 98% on room air. A visitor had the same, and "
    "the swab shows influenza A. Oseltamivir begun. The calf is softer.",
)
_NOT_CAUGHT = (
    "Asked about sneezing and a tickle in the throat. No fever, and swabs for influenza and COVID-19 are negative. "
    "Probably dust from the fan. Chest as at the round. Inhalers as charted.",
    "Asked about spots on the back. Prickly heat, with no blisters or fever; had the same last summer. Calamine and a "
    "cotton sheet. Chest as at the round.",
)
_HOME_IF_COOL = (
    "Eating well. Home today if there is no fever at the mid-morning check. Review in outpatients in {} days."
)


class Inpatient(NamedTuple):
    stay: Admission
    deciding: WardNote


class Round:
    """The round was at eight. Another doctor has been on the wards since."""

    def __init__(self, clinic: Clinic, doctor: r.Practitioner, on_duty: r.Practitioner) -> None:
        self.clinic, self.doctor, self.on_duty, random = clinic, doctor, on_duty, clinic.random
        self.fever_code = random.choice(list(_FEVERS))
        self.fever_review, self._other_review = random.sample((7, 10, 14), 2)
        self.dengue_review = random.choice((3, 4, 5))
        self.fever_treatment = _TREATED_WITH[self.fever_code]

    def _admit(self, patient: r.Patient, bed: Bed, reason: str, notes: dict[int, str], **needs: object) -> Inpatient:
        """`notes` are by how many days ago they were written, oldest first. The last is the round's."""
        stay = admit(self.clinic, patient, self.doctor, bed, reason, first := max(notes), **needs)
        written = [ward_note(self.clinic, stay, text, ago, 15 if ago == first else 8) for ago, text in notes.items()]
        return Inpatient(stay, written[-1])

    def story(self, one: Inpatient) -> str:
        """All the notes of their stay, oldest first."""
        notes = [note for note in self.clinic.all(WardNote) if note.admission == one.stay.id]
        return " ".join(note.text for note in sorted(notes, key=lambda note: note.at))

    def _since(self, one: Inpatient, text: str, days_ago: int = 0, hour: int = 10) -> Inpatient:
        return Inpatient(one.stay, ward_note(self.clinic, one.stay, text, days_ago, hour, self.on_duty.id))

    def recovered(self, patient: r.Patient, bed: Bed) -> Inpatient:
        notes = {
            5: "Fever for a week, with headache and vomiting. Possibly typhoid. Cultures sent, and ceftriaxone begun.",
            3: _FEVERS[self.fever_code],
            1: "No fever since the night before last. Drip taken down.",
            0: _HOME_IF_COOL.format(self.fever_review),
        }
        one = self._admit(patient, bed, "Fever, possibly typhoid", notes)
        check = "Slept badly, and feels hot and tired. Temperature 36.7 °C, pulse 76. Old cannula site is clean."
        return self._since(one, f"Mid-morning check. {check}")

    def feverish_again(self, patient: r.Patient, bed: Bed) -> Inpatient:
        notes = {
            4: "Fever, rigors and right loin pain. Urine cloudy. Acute pyelonephritis. Intravenous antibiotic begun.",
            2: "The urine has grown E. coli, which is sensitive. Fever is coming down.",
            1: "No fever for a day. The loin is no longer tender.",
            0: _HOME_IF_COOL.format(self._other_review),
        }
        one = self._admit(patient, bed, "Acute pyelonephritis", notes)
        check = "Dressed, packed and cheerful. Temperature 38.8 °C, pulse 98. Cannula site a little red; taken out."
        return self._since(one, f"Mid-morning check. {check}")

    def dengue(self, patient: r.Patient, bed: Bed) -> Inpatient:
        notes = {
            4: "Fourth day of fever, with abdominal pain and repeated vomiting. NS1 was positive at an outside lab. "
            "Dengue with warning signs. Fluids by the chart, and a mosquito net.",
            2: "Fever has gone. No bleeding, and no fluid in the chest or abdomen.",
            1: "Hungry, and passing plenty of urine. Platelets are much as they were.",
            0: "Feels well. Home today if this morning's platelet count is 80 thousand/cumm or more; "
            f"it is not back yet. Review in outpatients in {self.dengue_review} days.",
        }
        rash = "Asked about itchy shins. The flush with pale islands that comes with recovery; no blisters or bleeding."
        return self._since(self._admit(patient, bed, "Dengue", notes), f"{rash} Plan as at the round.")

    def platelets(self, patient: r.Patient, today: int, unit: str) -> tuple[r.Observation, r.DiagnosticReport]:
        """Gives this morning's count, which came out after the round."""
        clinic = self.clinic
        visit = clinic.earlier_visit(patient, self.doctor, 4)
        clinic.note(visit, "Fever with abdominal pain and vomiting. For admission; see the ward notes.")
        clinic.diagnose(visit, "A97.1")
        leave_unbilled(clinic, visit)
        for days_ago, count in {3: 92, 2: 61, 1: 64, 0: today}.items():
            drawn = at(clinic.today - timedelta(days=days_ago), time(7) if days_ago else time(8, 20))
            clinic.collect(order := clinic.order_test(visit.but(at=drawn), PLATELETS))
            report = clinic.release(order, {PLATELETS: float(count)})
            result = clinic.get(r.Observation, report.results[0])
            if days_ago:
                clinic.change(report, follow_up="no_action")
        return clinic.change(result, value=convert(today, result.unit, unit), unit=unit), report

    def diarrhoea(self, patient: r.Patient, bed: Bed, *, over: bool) -> Inpatient:
        notes = {
            5: "Ten watery stools a day after a wedding meal. Dry, with a raised creatinine. Infective gastroenteritis "
            "with acute kidney injury. Single room, and intravenous fluids.",
            2: "Drinking more. Creatinine is falling slowly.",
            0: "Comfortable night. Asks to move to the open ward, for company. Needs two more days of fluids.",
        }
        one = self._admit(patient, bed, "Gastroenteritis with kidney injury", notes, single_room=True)
        latest = "Evening check. Some wind. One formed stool today, as on the last two days. Taking rice and curd."
        if over:
            self._since(one, "Evening check. One loose stool at noon, and none since. Taking fluids.", 4, 19)
        else:
            self._since(one, "Evening check. Five loose stools today. Taking fluids.", 4, 19)
            latest = "Evening check. Brighter, and no cramps. Two watery stools since tea. Taking rice and curd."
        deciding = self._since(one, latest, 1, 19)
        self._since(one, "Drip had stopped running, so resited in the other arm. Ate breakfast. Passing urine well.")
        return deciding

    def newly_infectious(self, patient: r.Patient, bed: Bed) -> Inpatient:
        notes = {
            3: "Swollen, painful left calf after a bus journey. The scan shows deep vein thrombosis. Heparin begun.",
            1: "Less swelling. Walking with help.",
            0: "Doing well. Stays in this bed for two more days, while the anticoagulant is changed to tablets.",
        }
        return self._since(self._admit(patient, bed, "Deep vein thrombosis", notes), self.clinic.random.choice(_CAUGHT))

    def on_oxygen(self, patient: r.Patient, bed: Bed, *, weaned: bool) -> Inpatient:
        tried = "Oxygen stopped this morning, as a trial."
        notes = {
            4: "Acute asthma after house painting. SpO2 89% on room air. Oxygen, nebulisers and steroid.",
            2: f"Less wheeze. {tried}",
            0: "Has been on room air since the trial began, with SpO2 96% or more. Inhaler teaching; home tomorrow."
            if weaned
            else "The trial failed last night, with SpO2 88%, so is back on 2 litres. Try again tomorrow.",
        }
        one = self._admit(patient, bed, "Acute asthma", notes, oxygen=True, priority="urgent")
        self._since(one, self.clinic.random.choice(_NOT_CAUGHT))
        return one

    def outpatient(self, patient: r.Patient) -> r.Observation:
        """Gives the SpO2, which the note does not repeat."""
        clinic, problem = self.clinic, PROBLEMS["J18.9"]
        visit = clinic.visit(patient, "closed", self.doctor).encounter
        clinic.vitals(visit, problem, spo2=clinic.random.randint(87, 89), breathing=24)
        clinic.note(
            visit,
            f"{problem.story}\nOn examination: crackles at the right base. Vitals as charted, on room air. Swabs for "
            "influenza and COVID-19 are negative, and nothing suggests tuberculosis.\nImpression: pneumonia.\n"
            "Plan: admit under me. Is in the treatment room meanwhile. The family would like a single room.",
        )
        clinic.diagnose(visit, problem.code)
        return next(
            one for one in clinic.all(r.Observation) if (one.visit, one.code) == (visit.id, VITALS["spo2"].code)
        )
