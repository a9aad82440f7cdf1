from collections import Counter
from datetime import timedelta
from random import Random

import pytest

from chartwork_ehr import records as r
from chartwork_ehr.clock import age
from chartwork_ehr.generate import base
from chartwork_ehr.generate.base import SCENARIO_DATES
from chartwork_ehr.generate.clinic import Clinic, open_state, parts_of
from chartwork_ehr.generate.names import Names, respell
from chartwork_ehr.generate.problems import Course
from chartwork_ehr.pharmacy.formulary import MEDICINES
from chartwork_ehr.registration.sounds import name_words, sound
from chartwork_ehr.storage.validation import validate


@pytest.fixture(scope="module", params=SCENARIO_DATES, ids=str)
def world(request):
    clinic = Clinic("coherence", today=request.param)
    with open_state(clinic.base.image, clinic.finish()) as database:
        documents = database.dump()
    records = {name: [] for name in r.KINDS}
    for (kind, _), document in documents.items():
        records[kind].append(r.KINDS[kind].parse(document))
    return clinic, documents, records


def test_every_resource_is_valid_fhir_and_survives_its_record_class(world):
    for (kind, _), document in world[1].items():
        if "resourceType" in document:
            validate(document)
        assert r.KINDS[kind].parse(document).document() == document


def test_no_reference_dangles(world):
    ids = {id for _, id in world[1]}
    fields = ("patient", "visit", "order", "doctor", "author", "branch", "batch", "supply", "appointment", "sender")
    for records in world[2].values():
        assert {getattr(one, field, None) for one in records for field in fields} - {None} <= ids


def test_the_people_are_coherent(world):
    clinic, _, records = world
    patients = {one.id: one for one in records["Patient"]}
    allergies = {one.patient: one.substance for one in records["AllergyIntolerance"]}
    assert len(patients) == len({one.uhid for one in patients.values()}) == 200
    assert {visit.patient for visit in records["Encounter"]} == set(patients)
    for patient in patients.values():
        assert bool(patient.guardian_name) == (age(patient.birth_date, clinic.today) < 18)
    for visit in records["Encounter"]:
        assert patients[visit.patient].birth_date < patients[visit.patient].registered_on <= visit.at.date()
    for order in records["MedicationRequest"]:
        assert Course(order.medicine, order.dosing, order.days).suits(allergies.get(order.patient))


def test_the_clinic_starts_with_no_rule_broken(world):
    clinic, _, records = world
    batches, stock = {one.id: one for one in records["batch"]}, Counter()
    for move in records["stock_move"]:
        stock[move.batch] += move.change
    assert min(stock.values()) >= 0
    registered = {entry.order for entry in records["h1_entry"]}
    for supply in records["MedicationDispense"]:
        assert batches[supply.batch].expiry >= supply.at.date()
        assert (supply.order in registered) == (MEDICINES[supply.medicine].schedule == "H1")
    diagnosed = {one.visit for one in records["Condition"]}
    assert all(visit.id in diagnosed for visit in records["Encounter"] if visit.status == "finished")
    numbers = sorted(token.number for token in records["token"] if token.branch == clinic.branch)
    assert numbers == list(range(1, len(numbers) + 1))
    assert max(Counter((one.doctor, one.at) for one in records["Appointment"]).values()) == 1


def test_nothing_has_happened_in_the_future(world):
    clinic, _, records = world
    times = [one.at for kind, found in records.items() if kind != "Appointment" for one in found if hasattr(one, "at")]
    assert clinic.now - timedelta(minutes=15) < max(times) <= clinic.now


def test_every_seed_redraws_every_identity_over_the_same_histories():
    one, other = (Clinic(seed, today=SCENARIO_DATES[0]) for seed in ("a", "b"))
    assert one.base is other.base
    for mine, theirs in ((patient, other.get(r.Patient, patient.id)) for patient in one.all(r.Patient)):
        assert mine.name != theirs.name and mine.phone != theirs.phone
    assert parts_of(one).queue.patients() != parts_of(other).queue.patients()


def test_a_base_is_the_same_however_it_is_obtained(tmp_path, monkeypatch):
    monkeypatch.setenv("CHARTWORK_CACHE", str(tmp_path))
    load, day = base.base_for.__wrapped__, SCENARIO_DATES[0]
    built = load(day)
    (file,) = (tmp_path / "bases").iterdir()
    assert vars(load(day)) == vars(built)
    file.write_bytes(file.read_bytes()[:5000])
    assert load(day).cast == built.cast
    monkeypatch.setenv("CHARTWORK_CACHE_REPORTED", "")
    monkeypatch.setenv("CHARTWORK_CACHE", str(file))
    assert load(day).cast == built.cast


def test_a_respelt_name_differs_and_sounds_the_same():
    random, names = Random(1), Names([])
    drawn = [names.name(random, random.choice(("female", "male"))) for _ in range(2000)]
    for name in [*drawn, "Om Apte", "Henry Deo", "Amol De"]:
        other = respell(name, random)
        assert other != name and list(map(sound, name_words(other))) == list(map(sound, name_words(name)))


def test_specimens_keep_distinct_numbers_past_a_thousand_in_a_day():
    clinic = Clinic("a busy lab", "lab", SCENARIO_DATES[0])
    visit = clinic.visit(clinic.patient(), "closed", clinic.doctors()[0]).encounter
    numbers = {clinic.collect(clinic.order_test(visit, "718-7")).number for _ in range(1100)}
    assert len(numbers) == 1100
