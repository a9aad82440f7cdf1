"""What the desk hears on a doctor's sick day, from patients and from the doctor."""

from chartwork_tasks.kit.letters import Wording

GOES_HOME = Wording(
    "{name} does not want to see anyone else, and is going home. Any time will do once {doctor} is back.",
    "{name} has heard that {doctor} has left, and has left too. They would like the first slot on the doctor's return.",
)
CALLS_OFF = Wording(
    "{name} rang to say that they are better, and no longer want their appointment with {doctor}.",
    "{name} is moving away and will not be coming to see {doctor}. I have not had time to do anything about it.",
)
STAYS = Wording(
    "{name} spoke of going home on hearing about {doctor}, but has sat down again and will see whoever is here.",
    "{name} is sorry to miss {doctor}, but cannot take another morning off, and would rather be seen today.",
)
STILL_COMING = Wording(
    "{name} rang to say that they are a little better, but still want to be seen. It need not be by {doctor}.",
    "{name} has heard that {doctor} is unwell, and rang to ask whether to cancel. They will take any doctor instead.",
)
OWN_DOCTOR = Wording("Will see only this doctor. Never before {hour}", "No other doctor, please. Free only from {hour}")
LONGER = Wording(
    "I have seen my own doctor, who wants me at home for longer. My last day off will now be {day}.",
    "The fever is up again, so what I said on the phone will not do. Count me out up to and including {day}.",
)
AS_SAID = Wording(
    "I have seen my own doctor, who sees no need to keep me at home for longer. I will be in on {day}.",
    "The fever is coming down, so what I said on the phone will do. Count me in from {day}.",
)
