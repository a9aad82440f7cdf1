"""Old notes in the charts behind the radiology drafts. Only those named for smoking or cancer bear on a nodule."""

SMOKED = (
    "Came for a pressure check before a trip. Has put on three kilos in a year, and blames giving up cigarettes, "
    "which had been a packet a day since college. Ankles not swollen. Advised smaller helpings of rice.",
    "The dentist wants a pressure reading before a scaling; the staining is from thirty years of bidis, given up "
    "before coming to us. Sleeps well, and walks to the market daily. Letter given.",
)
NEVER_SMOKED = (
    "Came for a pressure check before a trip. Has put on three kilos in a year. Never took to cigarettes or bidis, "
    "though everyone at the office did. Ankles not swollen. Advised smaller helpings of rice.",
    "The dentist wants a pressure reading before a scaling; the staining is from strong coffee, as there has never "
    "been any tobacco. Sleeps well, and walks to the market daily. Letter given.",
)
HAD_CANCER = (
    "Has moved here to be near a daughter. Bowels are regular, as they have been since a carcinoma of the colon was "
    "taken out eight years ago; the surgeon has no more need to see them. Wants a doctor close to home."
)
RELATIVES_CANCER = (
    "Has moved here to be near a daughter. Bowels are regular, but asked about them because an uncle of 84 has had a "
    "carcinoma of the colon taken out. Reassured. Wants a doctor close to home."
)
ASIDES = (
    "Home readings have been higher than ours. Brought the machine, and its cuff is too small. Showed how to sit and "
    "rest first. A son-in-law smokes, but only out of doors. Will buy a larger cuff.",
    "A soft lump on the back was taken off at a nursing home last month, and the family feared cancer. Brought the "
    "report, which says lipoma, benign. The scar is clean. Reassured.",
    "Sleeping badly since a building site opened next door, and dozes after lunch. No snoring, and mood is good. "
    "Advised ear plugs, and no coffee after four.",
    "Means to fast for nine days at the festival, and asked about the tablet. To take it as usual with water, and to "
    "get up slowly. Has done the same in other years without trouble.",
    "Slipped on a wet step last week and sat down hard. Did not hit the head or feel giddy. A fading bruise on the "
    "hip, and walks normally. Advised a rail and a mat.",
    "Low since a close friend died of lung cancer, and has been helping that family with the papers. Eating and "
    "sleeping fairly well. Talked it over, and will come back if it does not lift.",
    "Cramps in the calves at night, about once a week. Foot pulses are good, and there is no swelling. Shown some "
    "stretches, and asked to drink more in the hot months.",
    "Brought the results of a camp at the temple, where sugar and cholesterol were both normal. Was offered a "
    "whole-body package there, and asked whether it is needed. Advised that it is not.",
)
