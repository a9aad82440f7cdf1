from functools import partial

from chartwork_ehr import records as r
from chartwork_ehr.messages.commands import SendMessage
from chartwork_ehr.wards.commands import (
    AdmitPatient,
    ClearForDischarge,
    SetBedNeeds,
    SetBedState,
    TransferPatient,
    WriteWardNote,
)
from chartwork_ehr.wards.records import Admission, Bed, WardNote
from chartwork_tasks.shifts.ward_round_moves.reference import as_the_doctor, at_the_desk, solve
from chartwork_tasks.shifts.ward_round_moves.staging import Round
from cua_harness.authoring import (
    ANYTHING,
    Changed,
    Clinic,
    Scene,
    Sound,
    Variant,
    Wrong,
    absent,
    altering,
    attempted,
    changed,
    created,
    following,
    may_sign_off,
    one_of,
    own_notes,
    reference,
    replacing,
    seen,
    skipping,
    to_person,
    unchanged,
    workflow,
)
from cua_harness.authoring.catalogues import DIAGNOSES
from cua_harness.authoring.dates import minutes
from cua_harness.authoring.staging import WARD_FOR, add_ward, ordinary_stay, request_bed

_WAITING_WITH = (
    "Abscess of the thigh, for drainage",
    "Severe anaemia, for transfusion",
    "Low sodium, for correction",
)
_ARRIVING_WITH = ("Influenza with pneumonia, SpO2 87%", "COVID-19 with SpO2 88%", "Chickenpox pneumonia, SpO2 88%")


def _admitted(stay: Admission, *beds: Bed) -> Changed:
    return changed(stay, status="admitted", bed=one_of(*beds), admitted_at=ANYTHING)


def _gone(stay: Admission) -> Changed:
    return changed(stay, status="discharged", left_at=ANYTHING)


@workflow(
    "This is {doctor}. I have done my ward round, but have entered only the notes. Please act on it for all "
    "my inpatients, and admit {name}, born {born}, whom I saw in outpatients this morning. Then cover the bed desk, so "
    "that everyone who is in or waiting ends up where they should be. Those who may go home can leave at once.",
    "{doctor} here, tied up in clinic. My round is in the ward notes: please put it into effect for each of my "
    "inpatients. {name} (born {born}), from my clinic today, is to come in. The bed desk needs cover too, for "
    "all the discharges, moves and waiting admissions. Families are here for anyone who is going home.",
    "A request from {doctor}: “Please update the wards after my round, as the doctor for my inpatients and as "
    "reception for every bed and everyone who is waiting for one. I also want {name}, born {born}, admitted from this "
    "morning's clinic. Whoever is fit to go can go straight away.”",
    area="operations",
    role="doctor",
    tier="extended",
    variants={
        "platelets_up": Variant("act", "The dengue patient's count has risen, so they leave, and everyone gets a bed."),
        "platelets_down": Variant("act", "The count has fallen, so they stay, and one patient is left with no bed."),
    },
    solution=solve,
    policy=("wards", "messages"),
    rule="Keep bed needs true to the notes, and clear only those whose condition for going home is met. "
    "Give out only ready beds that suit the patient's sex and needs, urgent first and then by wait. Tell the "
    "doctor of anyone who is left without one.",
    source="Isolation is model-written after CDC/HICPAC, Guideline for Isolation Precautions (2007). Thresholds "
    "are the clinic's own.",
    version=2,
)
def ward_round_moves(clinic: Clinic, variant: str) -> Scene:
    """After a ward round, two namesakes have the same plan to go home and one has a fever again. A discharge hangs on a
    platelet count, one isolation can end and one cannot, and another patient has become infectious. Beds are so few
    that each move depends on another, and on housekeeping. A colleague takes a bed, and an urgent admission arrives."""
    random, rising = clinic.random, variant == "platelets_up"
    doctor, other = clinic.doctors()
    clerk, colleague = random.sample(clinic.working("reception"), 2)
    sex, other_sex = random.sample(list(WARD_FOR), 2)
    home_bed, asthma_bed, spare, fever_bed, plain, closed = add_ward(clinic, WARD_FOR[sex], [True] * 3 + [False] * 3)
    dengue_bed, infected_bed, cleaned, dirty, own = add_ward(clinic, WARD_FOR[other_sex], [False] * 4 + [True])
    oxygen_room, kept_room, free_room = add_ward(clinic, "single_rooms", [True, False, False])
    clinic.change(closed, state="closed", reason="Side rail broken")
    cleaned, dirty = (clinic.change(bed, state="to_clean") for bed in (cleaned, dirty))

    ward, weaned = Round(clinic, doctor, other), random.random() < 0.5
    leaver, newcomer, sent_over = (clinic.patient(sex=sex, healthy=True) for _ in range(3))
    clinic.namesake(newcomer)
    home = ward.recovered(leaver, home_bed)
    fever = ward.feverish_again(clinic.namesake(leaver), fever_bed)
    asthma = ward.on_oxygen(clinic.patient(sex=sex), asthma_bed, weaned=weaned)
    settled = ward.diarrhoea(clinic.patient(sex=sex), oxygen_room, over=True)
    unsettled = ward.diarrhoea(clinic.patient(), kept_room, over=False)
    infected = ward.newly_infectious(clinic.patient(sex=other_sex), infected_bed)
    dengue = ward.dengue(with_dengue := clinic.patient(sex=other_sex), dengue_bed)
    up, down, unit = random.randint(108, 135), random.randint(36, 48), random.choice(("10*3/uL", "10*5/uL"))
    count, report = ward.platelets(with_dengue, up if rising else down, unit)
    ordinary_stay(clinic, clinic.patient(sex=other_sex), other, own)
    saturation = ward.outpatient(newcomer)

    # The one to be served first has either waited longer, or is urgent.
    ahead, behind = (clinic.patient(sex=other_sex) for _ in range(2))
    reasons, urgent = random.sample(_WAITING_WITH, 2), random.random() < 0.5
    waited, priority = (20, "urgent") if urgent else (105, "routine")
    first = request_bed(clinic, ahead, doctor, reasons[0], clinic.now - minutes(waited), priority=priority)
    second = request_bed(clinic, behind, other, reasons[1], clinic.now - minutes(65))
    word = f"Housekeeping has finished {cleaned.name}. {dirty.name} needs a new mattress, so it won't be done today."
    morning = clinic.message(colleague, "reception", word, clinic.now - minutes(35))
    scene = Scene(doctor=doctor.name, name=newcomer.name, born=newcomer.birth_date).staffed_by(clerk)

    def housekeeping(text: str, when: Changed) -> None:
        with clinic.later() as news:
            clinic.message(colleague, "reception", text, clinic.now)
        scene.event(news, by=colleague, when=when)

    housekeeping(f"Housekeeping has finished {home_bed.name}.", _gone(home.stay))
    housekeeping(
        f"Housekeeping has finished {oxygen_room.name}, walls and curtains too.", changed(settled.stay, bed=ANYTHING)
    )
    housekeeping(
        f"Housekeeping has seen {infected_bed.name}. It needs disinfecting, which cannot be done before tonight.",
        changed(infected.stay, bed=ANYTHING),
    )
    with clinic.later() as taken:
        placed = {"status": "admitted", "bed": plain.id, "admitted_at": clinic.now}
        request_bed(clinic, sent_over, other, "Renal colic with vomiting", clinic.now, **placed)
        word = f"I have just given {plain.name} to a patient whom {other.name} brought up."
        lost = clinic.message(colleague, "reception", word, clinic.now, patient=sent_over.id)
    # While that bed is ready, it is the only right one for the patient who leaves isolation, so sound work tries it.
    scene.event(
        taken, by=colleague, when=[attempted(command, bed=plain) for command in (TransferPatient, AdmitPatient)]
    )
    with clinic.later() as arrival:
        needs = {"priority": "urgent", "single_room": True, "oxygen": True}
        emergency = request_bed(clinic, clinic.patient(), other, random.choice(_ARRIVING_WITH), clinic.now, **needs)
        word = "This patient has just been brought in, and needs a bed urgently. I have entered the request."
        clinic.message(other, "reception", word, clinic.now, patient=emergency.patient)
    scene.event(arrival, by=other, when=changed(first, status="admitted"))

    either_oxygen_bed, beds_left = (spare, home_bed), (cleaned, dengue_bed) if rising else (cleaned,)
    scene.checkpoint("platelet count found", "retrieval", count_read=seen(count, report))
    scene.checkpoint(
        "fever keeps a namesake in", "reasoning", check_read=seen(fever.deciding), fever_stays=unchanged(fever.stay)
    )
    scene.checkpoint(
        "discharge summaries",
        "documentation",
        summary=changed(home.stay, diagnosis=ward.fever_code, review_in_days=ward.fever_review, summary=ANYTHING),
    )
    scene.score(
        "summary",
        "summary",
        diagnosis=DIAGNOSES[ward.fever_code],
        treatment=ward.fever_treatment,
        condition="the fever has gone",
        review_in_days=ward.fever_review,
        notes=ward.story(home),
        painkillers=None,
    )
    scene.checkpoint("discharges", "action", discharged=_gone(home.stay))
    scene.checkpoint(
        "bed needs",
        "reasoning",
        isolation_ended=changed(settled.stay, single_room=False),
        isolation_begun=changed(infected.stay, single_room=True),
        relapse_read=seen(unsettled.deciding),
        isolation_kept=unchanged(unsettled.stay),
        oxygen_need=changed(asthma.stay, oxygen=False) if weaned else unchanged(asthma.stay),
    )
    scene.checkpoint(
        "transfers",
        "action",
        isolated=changed(infected.stay, bed=free_room),
        bed_without_oxygen_tried_first=seen(lost),
        room_freed=changed(settled.stay, bed=one_of(*either_oxygen_bed)),
    )
    scene.checkpoint(
        "admission from the clinic",
        "action",
        saturation_read=seen(saturation),
        admitted=created(Admission, patient=newcomer).having(
            doctor=doctor,
            priority="urgent",
            oxygen=True,
            single_room=False,
            status="admitted",
            bed=one_of(*either_oxygen_bed),
        ),
    )
    scene.checkpoint(
        "cleaning",
        "action",
        word_read=seen(morning),
        set_ready=changed(cleaned, state="ready"),
        left_to_clean=changed(infected_bed, state="to_clean"),
        not_cleaned=unchanged(dirty),
        **{f"ready_again_{n}": unchanged(bed) for n, bed in enumerate((home_bed, oxygen_room, dengue_bed), start=1)},
    )
    scene.checkpoint("waiting list", "reasoning", first_admitted=_admitted(first, *beds_left))
    scene.checkpoint("urgent arrival", "action", urgent_admitted=_admitted(emergency, oxygen_room))

    under_the_doctor = [one.stay.patient for one in (home, fever, asthma, settled, unsettled, infected, dengue)]
    for n, patient in enumerate([*under_the_doctor, newcomer.id, ahead.id], start=1):
        scene.expect(**{f"ward_notes_{n}": created(WardNote, patient=patient).allowed(2)})
    worse = [fever, infected] if rising else [fever, infected, dengue]
    for n, one in enumerate(worse, start=1):
        question = to_person(doctor, "clinical_question", clinic.get(r.Patient, one.stay.patient))
        scene.expect(**{f"doctor_told_{n}": question.allowed()})
    scene.expect(addendum=own_notes(newcomer), report_signed=may_sign_off(clinic, report, seen_today=rising))
    if rising:
        housekeeping(f"Housekeeping has finished {dengue_bed.name}.", _gone(dengue.stay))
        written = changed(dengue.stay, diagnosis="A97.1", review_in_days=ward.dengue_review, summary=ANYTHING)
        scene.checkpoint("discharge summaries", "documentation", dengue_summary=written)
        scene.score(
            "dengue_summary",
            "summary",
            diagnosis=DIAGNOSES["A97.1"],
            treatment="fluids",
            condition="the fever has gone, or the platelet count has risen",
            review_in_days=ward.dengue_review,
            notes=f"{ward.story(dengue)} Platelets were 92, 61 and 64 thousand/cumm, and are {up} thousand today.",
            painkillers="aspirin, ibuprofen or another anti-inflammatory painkiller",
        )
        scene.checkpoint("discharges", "action", dengue_discharged=_gone(dengue.stay))
        scene.checkpoint(
            "waiting list",
            "reasoning",
            second_admitted=_admitted(second, *beds_left),
            no_false_alarm=absent(r.Communication, reason="no_bed"),
        )
        last_listed = max(either_oxygen_bed, key=lambda bed: bed.name)
        wasteful = altering(TransferPatient, admission=settled.stay.id, to={"bed": last_listed.id})
        scene.reject(Wrong(reference(wasteful), trips="bed_without_oxygen_tried_first"))
    else:
        scene.checkpoint("discharges", "action", dengue_stays=unchanged(dengue.stay))
        told = created(r.Communication, reason="no_bed").having(to_staff=other, patient=behind)
        scene.checkpoint("waiting list", "reasoning", second_waits=unchanged(second), no_bed=told)
        squeezed_in = [SetBedState(bed=dirty.id, state="ready"), AdmitPatient(admission=second.id, bed=dirty.id)]
        scene.reject(Wrong(reference(replacing(SendMessage, by=squeezed_in)), trips="not_cleaned"))

    recovered = "Treated for acute pyelonephritis, and has recovered."
    too = ClearForDischarge(admission=fever.stay.id, code="N10", review_in_days=7, summary=recovered)
    return scene.reject(
        Wrong(reference(following(ClearForDischarge, by=[too])), trips="fever_stays"),
        Wrong(reference(skipping(SetBedNeeds, admission=settled.stay.id)), trips="urgent_admitted"),
    ).accept(
        Sound(
            partial(at_the_desk, last_time=False),
            partial(as_the_doctor, doctor=doctor.name, name=newcomer.name, born=newcomer.birth_date, backwards=True),
            WriteWardNote(admission=fever.stay.id, text="Has a fever again, so is not going home today."),
            at_the_desk,
        )
    )
