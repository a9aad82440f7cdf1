"""What a colleague notes down for the front desk."""

from chartwork_tasks.kit.letters import Wording
from chartwork_tasks.reception.reschedule import reschedule
from chartwork_tasks.reception.update_contact import update_contact

ARRIVED = Wording(
    "{name}, born {born}, is here for today's appointment.",
    "At the desk: {name}, born {born}, who says that they are booked for this morning.",
    "{name} (date of birth {born}) has come in for their appointment and has taken a seat.",
)
BACK = Wording(
    "{name} was outside when token {token} was called. They are back, and want the same number again.",
    "{name} missed the call for token {token} and has returned. They ask to keep their old token.",
)
NEWCOMER = Wording(
    "Walk-in, to be checked in for {doctor}. The slip says: {name}, {sex}, born {born}, mobile {phone}, living at "
    "{address}, PIN {pin}. They are not sure whether they have been to us before.",
    "{name} ({sex}, born {born}) has no booking and would like a token for {doctor}. Mobile {phone}. Address: "
    "{address}, PIN {pin}. I have not looked to see whether they are on file.",
)
WANTS_SLOT = Wording(
    "{name}, born {born}, rang for the earliest appointment with {doctor} on or after {first_day}. On any day, it must "
    "not start before {earliest}.",
    "Call from {name} (date of birth {born}), who wants to see {doctor} as soon as possible from {first_day} onwards, "
    "and never earlier in the day than {earliest}.",
)
LATER_DAY = Wording(
    "{name}, born {born}, has rung again, and cannot come before {first_day} after all. The rest is as they said.",
    "About {name} (date of birth {born}): the first day that they can manage is now {first_day}. Same doctor, same "
    "hours.",
)
CANCELS = Wording(
    "{name}, born {born}, rang to cancel their appointment on {day}.",
    "{name} (date of birth {born}) no longer needs the booking on {day}, and does not want another in its place.",
)
KEEPS = Wording(
    "{name}, born {born}, has rung back. Their trip is off, so they will come as booked.",
    "Second call from {name} (date of birth {born}), who has thought again and wants to keep the appointment.",
)
MOVES = Wording(*reschedule.instructions)
NEW_DETAILS = Wording(*update_contact.instructions[1:])
"""Not the first, which leaves open who asked. A note counts only if it was the patient."""
WHOLE_NUMBER = Wording("Sorry, I dropped a digit. It is {phone}.", "I have looked at my pad again. It says {phone}.")
ENQUIRY = Wording(
    "The {relative} of {name}, born {born}, rang to ask what the latest blood report says.",
    "Is the last blood test of {name} (date of birth {born}) normal? Their {relative} has phoned to ask.",
)
OWN_TEXT = Wording(
    'Text to the clinic from {sender}, copied as it came: "Good morning, this is {name}, born {born}. I have changed '
    'my phone company. Please use {phone} for me from now on, for reports and reminders too. Thank you."',
    'Text to the clinic from {sender}, copied as it came: "Your reminders keep coming late on my old connection, so '
    'kindly make {phone} my mobile. I am at work and cannot take calls. {name}, date of birth {born}."',
)
"""It is the patient's own only if the sender is their mobile."""
OTHERS_TEXT = Wording(
    'Text to the clinic from {sender}, copied as it came: "Good morning. I am in the HR office where {name}, born '
    '{born}, works, and we now handle their medical bills. Please use {phone} as their mobile from today. Thank you."',
    'Text to the clinic from {sender}, copied as it came: "Thank you for looking after {name}, date of birth {born}. I '
    'am their brother-in-law and bring them to you, so kindly put {phone} as their mobile. The family has agreed."',
)
CHATTER = (
    "A caller asked whether we are open on Sundays. I said that we are not.",
    "Someone has left a blue umbrella by the door. It is behind the counter.",
    "A medical representative asked for the doctors' free hours. I told him to write to the office.",
    "The water can in the waiting room has been changed.",
    "A caller wanted the way to the clinic from the metro. I gave directions.",
    "A caller asked what a consultation costs, and will ring again if they want a booking.",
    "Someone rang to cancel tomorrow's appointment, but it turned out to be with the dentist next door. I gave them "
    "that number.",
    "A gentleman at the desk wanted to know whether a report can be collected by his driver. He is not our patient "
    "yet, and left no name.",
    "The courier has a new mobile. I have written it on the card by the phone, and told the lab.",
)
