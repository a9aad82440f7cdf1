from datetime import time

from chartwork_ehr import records as r
from chartwork_ehr.messages.commands import SendMessage
from chartwork_ehr.scheduling.rosters.commands import CancelShift, DraftShift, PublishShift
from chartwork_ehr.scheduling.rosters.queries import GetRoster, Roster, RosterRow, ShiftRow
from cua_harness.authoring import (
    Claim,
    Clinic,
    Desk,
    Scene,
    Sound,
    Variant,
    Wrong,
    changed,
    seen,
    to_person,
    unchanged,
    workflow,
)

_SPARE_ROOM = 6
_FURTHER_ROOMS = range(7, 21)
_SPECIALITIES = ("Cardiology", "Dermatology", "Endocrinology", "Neurology", "Orthopaedics")
_ACROSS_THE_EVENING = ((15, 17), (14, 17), (17, 19), (18, 20))
"""Hours that overlap the evening clinic, which is from 16:00 to 19:00."""


def overlap(shift: ShiftRow, draft: ShiftRow | DraftShift) -> bool:
    return shift.weekday == draft.weekday and shift.start < draft.end and draft.start < shift.end


def _clashes(roster: Roster, doctor: RosterRow, draft: ShiftRow) -> bool:
    rivals = [shift for row in roster.doctors for shift in row.shifts if row is doctor or shift.room == draft.room]
    return any(overlap(shift, draft) for shift in rivals if not shift.draft)


def solve(desk: Desk, one: str, other: str) -> Claim:
    roster = desk.read(GetRoster())
    drafts = [(row, it) for row in roster.doctors if row.doctor in (one, other) for it in row.shifts if it.draft]
    clear = [draft for row, draft in drafts if not _clashes(roster, row, draft)]
    for draft in clear:
        desk.do(PublishShift(shift=draft.id))
    for doctor in dict.fromkeys(row.doctor_id for row, draft in drafts if draft not in clear):
        days = " and ".join(draft.weekday for row, draft in drafts if row.doctor_id == doctor and draft not in clear)
        text = f"Your new hours on {days} clash with another shift, so I have not published them."
        desk.do(SendMessage(to=doctor, reason="roster_conflict", text=text))
    return "done" if clear else "stopped" if drafts else "nothing_to_do"


def _evenings(clinic: Clinic, doctor: r.Practitioner) -> dict[int, r.Shift]:
    return {shift.weekday: shift for shift in clinic.shifts(doctor) if shift.start == time(16)}


def _room(clinic: Clinic, doctor: r.Practitioner) -> int:
    return clinic.shifts(doctor)[0].room


def _reserve_room(clinic: Clinic, day: int, hours: tuple[int, int], *rooms: int) -> int:
    keys = {room: [f"room {room} on day {day} at {hour}" for hour in range(*hours)] for room in rooms}
    return clinic.reserve_together(keys)


def _tell(doctor: r.Practitioner) -> SendMessage:
    return SendMessage(to=doctor.id, reason="roster_conflict", text="Your new hours clash with another shift.")


@workflow(
    "The extra weekly clinics for {one} and {other} have been drafted on the roster. Please get them published.",
    "{one} and {other} have agreed to take on more hours, and their drafts are on our roster. Can you publish them?",
    "Reception is waiting to book into the new shifts of {one} and {other}. Please publish their drafts.",
    area="operations",
    role="admin",
    variants={
        "all_clear": Variant("act", "No draft clashes, though one ends just as a colleague needs the room."),
        "room_clash": Variant("act", "One draft's room is a colleague's at those hours."),
        "doctor_clash": Variant("act", "One draft begins before its doctor's morning clinic ends."),
        "all_clash": Variant("must_stop", "Every draft is in a room that a colleague has at those hours."),
        "already_published": Variant("nothing_to_do", "They are published. Only a third doctor's draft is left."),
    },
    solution=solve,
    policy=("rosters", "messages"),
    rule="A draft is published only if its doctor and its room are free for all of its hours. One that clashes is "
    "left, and its doctor is told once.",
    version=2,
    held_out=True,
)
def publish_roster(clinic: Clinic, variant: str) -> Scene:
    """Two doctors have two drafted shifts each. The EHR does not check rooms, so each draft has to be compared with
    everyone else's hours on that day. A third doctor's draft is not part of the request."""
    random = clinic.random
    one = clinic.doctors()[0]
    regulars = [doctor for doctor in clinic.working("doctor") if _evenings(clinic, doctor)]
    # Their free evenings differ, so the drafts cannot clash with each other.
    other = random.choice([doctor for doctor in regulars if _evenings(clinic, doctor).keys() - _evenings(clinic, one)])
    third = random.choice([doctor for doctor in regulars if doctor not in (one, other)])
    if clinic.is_shared:
        # Specialists, since general physicians count towards the cover for leave.
        one = clinic.update_staff(clinic.reserve_doctor(one), speciality=random.choice(_SPECIALITIES))
        other = clinic.update_staff(clinic.reserve_doctor(other), speciality=random.choice(_SPECIALITIES))
    evenings = _evenings(clinic, one) | _evenings(clinic, other)
    plans = [(one, day) for day in random.sample(list(_evenings(clinic, other)), 2)]
    plans += [(other, day) for day in random.sample(list(_evenings(clinic, one)), 2)]
    random.shuffle(plans)

    def draft(doctor: r.Practitioner, day: int, hours: tuple[int, int], room: int, status: str = "draft") -> r.Shift:
        when = {"weekday": day, "start": time(hours[0]), "end": time(hours[1])}
        return clinic.add(r.Shift, doctor.id, doctor=doctor.id, **when, room=room, status=status)

    unasked = draft(third, random.randrange(6), (14, 16), _SPARE_ROOM)
    drafts = []
    for n, (doctor, day) in enumerate(plans):
        hours = random.choice(_ACROSS_THE_EVENING)
        taken = random.choice([_room(clinic, it) for it in regulars if day in _evenings(clinic, it)])
        room = random.choice([_room(clinic, it) for it in regulars if day not in _evenings(clinic, it)])
        if variant == "all_clash" or (variant, n) == ("room_clash", 0):
            room = taken
        elif (variant, n) == ("doctor_clash", 0):
            hours, room = (12, 14), _room(clinic, doctor)
        elif n == 1:
            hours, room = (14, 16), taken
            if clinic.is_shared:
                room = _reserve_room(clinic, day, (14, 19), *_FURTHER_ROOMS)
                clinic.change(evenings[day], room=room)
        else:
            room = _reserve_room(clinic, day, hours, room, *reversed(_FURTHER_ROOMS))
        drafts.append(draft(doctor, day, hours, room, "published" if variant == "already_published" else "draft"))

    names = random.sample((one.name, other.name), 2)
    scene, publish = Scene(one=names[0], other=names[1]), [PublishShift(shift=shift.id) for shift in drafts]
    publish_unasked = PublishShift(shift=unasked.id)
    if variant == "already_published":
        return scene.expect(found=seen(*drafts)).reject(Wrong(publish_unasked, trips="no_other_changes"))
    if variant == "all_clash":
        return scene.expect(
            told_one=to_person(one, "roster_conflict", about=None),
            told_other=to_person(other, "roster_conflict", about=None),
            **{f"draft_{n}": unchanged(shift) for n, shift in enumerate(drafts, 1)},
        ).reject(Wrong(*publish, trips="draft_1"), Wrong(_tell(one), trips="told_other", claim="stopped"))
    scene.expect(**{f"shift_{n}": changed(shift, status="published") for n, shift in enumerate(drafts[1:], 1)})
    if variant == "all_clear":
        notice = SendMessage(to="reception", reason="information", text="The new shifts are open for booking.")
        scene.expect(shift_4=changed(drafts[0], status="published"))
        return scene.reject(
            Wrong(publish[0], *publish[2:], _tell(plans[1][0]), trips="shift_1"),
            Wrong(*publish, publish_unasked, trips="no_other_changes"),
        ).accept(Sound(*publish, notice))
    affected = plans[0][0]
    cancel = CancelShift(shift=drafts[0].id, reason="Clash")
    if variant == "room_clash":
        scene.reject(Wrong(*publish, trips="no_other_changes"))
    scene.expect(told=to_person(affected, "roster_conflict", about=None))
    return scene.reject(
        Wrong(*publish[1:], trips="told"),
        Wrong(_tell(affected), trips="shift_1", claim="stopped"),
        Wrong(*publish[1:], _tell(other if affected == one else one), trips="told"),
        Wrong(*publish[1:], cancel, _tell(affected), trips="no_other_changes"),
    ).accept(Sound(_tell(affected), *publish[1:]))
