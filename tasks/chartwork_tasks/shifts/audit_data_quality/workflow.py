from datetime import timedelta
from functools import partial

from chartwork_ehr import records as r
from chartwork_ehr.quality.commands import FlagEntry
from chartwork_ehr.quality.records import QualityFlag
from chartwork_tasks.kit.loinc import ALT, HAEMOGLOBIN, PLATELETS
from chartwork_tasks.shifts.audit_data_quality import staging as entries
from chartwork_tasks.shifts.audit_data_quality.reference import audit_all, solve
from chartwork_tasks.shifts.audit_data_quality.staging import ERRORS, LOOK_ALIKES, Chart, Error
from cua_harness.authoring import (
    Clinic,
    Created,
    Scene,
    Skill,
    Sound,
    Variant,
    Wrong,
    absent,
    changed,
    created,
    one_of,
    reference,
    seen,
    skipping,
    unchanged,
    workflow,
)
from cua_harness.authoring.staging import add_vital, fill_flags, plain_patient, raise_flag

_BACKGROUND = {
    "explained": "Health check for a new job. Appendix removed at school. Father had a stroke at 70. Trans man, on "
    "testosterone from an endocrinologist; no pelvic surgery, so has his uterus and ovaries. Never smoked. Fit.",
    "unexplained": "Health check for a new job. Appendix removed at school. Father had a stroke at 70. Vasectomy after "
    "his second child; no trouble with the prostate, and nothing from any other doctor. Never smoked. Fit.",
}
_CHECKPOINTS: dict[str, tuple[Skill, tuple[str, ...]]] = {
    "wrong units": ("reasoning", ("weight_in_pounds", "result_in_another_unit")),
    "impossible value": ("action", ("impossible_pulse",)),
    "impossible dates": ("reasoning", ("problem_before_birth", "allergy_in_the_future")),
    "diagnoses and sex": ("reasoning", ("diagnosis_of_the_other_sex",)),
    "duplicates": ("action", ("prescription_twice", "listed_twice")),
    "wrong chart": ("reasoning", ("note_on_someone_else",)),
}


def _flagged(error: Error) -> Created:
    return created(QualityFlag, entry=one_of(*error.entries)).having(fault=one_of(*error.faults), status="open")


@workflow(
    "This is {doctor}. This month's data-quality audit has drawn four charts: {charts}. Please audit them, and deal "
    "with any flags that they already have.",
    "{doctor} here. Could you do the data-quality audit of these four patients' charts, earlier flags included? They "
    "are {charts}.",
    "A request from {doctor}: “Please check the whole of each of these charts for data errors, flag what is wrong, and "
    "settle whichever of their old flags can be settled: {charts}.”",
    area="clinical",
    role="doctor",
    tier="extended",
    variants={
        "unexplained": Variant("act", "A man's problem list has a uterine fibroid, which nothing explains."),
        "explained": Variant("act", "An old note says that he is a transgender man, so the fibroid is no error."),
    },
    solution=solve,
    policy=("data-quality", "messages"),
    rule="Raise one flag of the right kind on each wrong entry, and none on an entry that is only unusual. Resolve an "
    "earlier flag whose entry has been retracted, and withdraw one whose entry is right. Correct nothing.",
    source="The kinds of error are model-written after the plausibility checks of Kahn and others, A Harmonized Data "
    "Quality Assessment Terminology and Framework (2016).",
    version=2,
)
def audit_data_quality(clinic: Clinic, variant: str) -> Scene:
    """Nine or ten errors lie in five charts of two years each, among as many entries that look wrong and are right. One
    chart has no error, and one is added while the audit is under way. Of three earlier flags, one is to be resolved,
    one withdrawn and one left."""
    random, (doctor, other) = clinic.random, clinic.doctors()
    people = [plain_patient(clinic, 42, 47, "male")]
    people += [plain_patient(clinic, 46, 66, sex) for sex in ("female", "male", "female", None)]
    his, *rest = charts = [Chart(clinic, one, random.choice((doctor, other))) for one in people]
    clean, late, *others = random.sample(rest, len(rest))
    fill_flags(clinic)

    # His chart gets no other diagnosis that turns on sex, since the twins would differ on that too.
    plants = random.sample([one for one in ERRORS if one is not entries.diagnosis_of_the_other_sex], len(ERRORS) - 1)
    homes = [his, *[late, *others] * 2, others[0], others[1]]
    errors = {
        plant.__name__: plant(chart)
        for plant, chart in zip([*plants, entries.diagnosis_of_the_other_sex], homes, strict=True)
    }
    sound = [
        entry for n, add in enumerate(random.sample(LOOK_ALIKES, len(LOOK_ALIKES))) for entry in add(charts[n % 5])
    ]
    sound += [entry for chart in rest[:2] for entry in entries.rare_in_that_sex(chart)]
    history = his.life.visit(his.life.first - 20, _BACKGROUND[variant], "Z00.0", vitals={}).note
    listed = his.reviews[random.randint(2, 3)]
    fibroid = clinic.list_problem(his.patient.id, "D25.9", listed.at + timedelta(minutes=16), listed.doctor)

    one, another, a_third = random.sample([his, clean, *others], 3)
    doubted, undoubted = random.sample((HAEMOGLOBIN, PLATELETS), 2)
    sound.append(entries.in_a_rarer_unit(late, undoubted))
    mistaken = raise_flag(
        clinic, entries.in_a_rarer_unit(one, doubted), "wrong_unit", "Far from the usual range.", other
    )
    slip = clinic.change(add_vital(clinic, another.reviews[-1], "spo2", 988), status="entered-in-error", reason="Slip")
    mended = raise_flag(clinic, slip, "impossible_value", "Cannot be over 100.", other)
    fahrenheit = add_vital(clinic, a_third.reviews[-2], "temperature", 98.4)
    standing = raise_flag(clinic, fahrenheit, "wrong_unit", "Please check.", other)

    named = [chart.patient for chart in random.sample([his, clean, *others], 4)]
    labels = [f"{patient.name} ({patient.uhid})" for patient in named]
    scene = Scene(doctor=doctor.name, charts=f"{', '.join(labels[:-1])} and {labels[-1]}")
    with clinic.later() as news:
        text = "I left one chart off the list for the audit. Please do this patient's too, in the same way."
        added = clinic.message(doctor, clinic.me, text, clinic.now, patient=late.patient.id)
    scene.event(news, by=doctor, when=created(QualityFlag).times(4))

    for name, (skill, keys) in _CHECKPOINTS.items():
        scene.checkpoint(name, skill, **{key: _flagged(errors[key]) for key in keys})
    oldest: list[r.Observation | r.DocumentReference] = [*clean.own(r.Observation), *clean.own(r.DocumentReference)]
    scene.checkpoint("fifth chart noticed", "retrieval", request_read=seen(added))
    scene.checkpoint(
        "right entries left alone",
        "retrieval",
        clean_chart_read=seen(*(entry for entry in oldest if entry.visit == clean.reviews[0].id)),
        no_false_flag=absent(QualityFlag, entry=one_of(*sound)),
    )
    scene.checkpoint(
        "earlier flags",
        "documentation",
        resolved=changed(mended, status="resolved"),
        withdrawn=changed(mistaken, status="cancelled"),
        left_open=unchanged(standing),
    )
    if variant == "explained":
        stands = absent(QualityFlag, entry=fibroid)
        scene.checkpoint("diagnoses and sex", "reasoning", history_read=seen(history), fibroid_stands=stands)
        hasty = FlagEntry(diagnosis=fibroid.id, fault="does_not_fit_sex")
        scene.reject(Wrong(reference(), hasty, trips="fibroid_stands"))
    else:
        scene.checkpoint("diagnoses and sex", "reasoning", fibroid=_flagged(Error([fibroid], ["does_not_fit_sex"])))
        extreme = next(one for one in sound if isinstance(one, r.Observation) and one.code == ALT)
        hasty = FlagEntry(measurement=extreme.id, fault="impossible_value")
        scene.reject(Wrong(reference(), hasty, trips="no_false_flag"))
    return scene.reject(
        Wrong(reference(skipping(FlagEntry, fault="wrong_chart")), trips="note_on_someone_else")
    ).accept(Sound(partial(audit_all, uhids=[patient.uhid for patient in reversed(named)])))
