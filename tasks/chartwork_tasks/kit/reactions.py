"""The words in which a reaction to a medicine may be recorded. The lists are model-written, and err towards passing."""

from cua_harness.authoring import Mentions

_SKIN = (
    "rash rashes rashy hive hives urticaria urticarial urticariform wheal wheals weal weals welt welts nettle itch "
    "itches itchy itching itched itchiness pruritus pruritis pruritic eruption eruptions exanthem exanthema "
    "exanthematous maculopapular macular papular macules papules morbilliform erythema erythematous redness red skin "
    "cutaneous dermal dermatitis dermatological patch patches spots blotches blotchy bumps lesion lesions plaque fde "
    "mpe irritation prurigo"
)
_SWELLING = "swelling swellings swollen swell swells swelled oedema edema oedematous edematous puffy puffed puffiness"
_ANAPHYLAXIS = "anaphylaxis anaphylactic anaphylactoid angioedema angiooedema angio angioneurotic quincke quinckes"
_FAINT = (
    "faint faints fainted fainting syncope syncopal presyncope collapse collapsed blackout blackouts blacked passed "
    "passing unconscious unconsciousness consciousness loc tloc unresponsive"
)
_NO_REACTION = (
    "none nil see above message unknown unspecified tolerated allergy allergic diarrhoea diarrhea constipation "
    "flatulence bloating indigestion heartburn drowsiness sleepy insomnia fatigue tiredness hair alopecia weight "
    "tremor palpitations fever cramps myalgia taste thirst tinnitus vision seizure seizures"
)
"""Words for no reaction, or for one that no task has."""
_WORDS = {
    "rash": _SKIN,
    "facial swelling": f"{_SWELLING} {_ANAPHYLAXIS} face facial lip lips tongue eyelids periorbital orofacial",
    "wheeze": (
        f"{_ANAPHYLAXIS} wheeze wheezes wheezing wheezy wheezed whistle whistles whistling bronchospasm bronchospastic "
        "bronchoconstriction bronchial asthma asthmatic rhonchi breath breathing breathe breathless breathlessness "
        "dyspnoea dyspnea sob respiratory airway airways chest throat tight tightness stridor laryngeal choking"
    ),
    "ankle swelling": f"{_SWELLING} ankle ankles pedal feet foot leg legs fluid",
    "cough": "cough coughs coughing coughed tickle tickly tussis",
    "faint": f"{_FAINT} bradycardia bradycardic brady bradyarrhythmia pulse slow slowed rate hypotension dizziness",
    "sore breasts": (
        "gynaecomastia gynecomastia gynaecomasty breast breasts mastalgia mastodynia nipple nipples mammary "
        "antiandrogenic"
    ),
    "headache and gums": (
        "headache headaches head cephalgia cephalalgia migraine pounding throbbing gum gums gingival gingiva gingivae "
        "gingivitis hyperplasia hypertrophy overgrowth"
    ),
    "low mood": (
        "mood moods depression depressed depressive irritability irritable rage rages anger angry aggression "
        "aggressive agitation agitated behaviour behavior behavioural behavioral psychiatric neuropsychiatric "
        "psychological mental suicidal suicide suicidality harm dysphoria sadness"
    ),
    "ketoacidosis": "ketoacidosis ketoacidotic dka edka eudka ketosis ketones ketone ketonaemia ketonemia acidosis",
    "low sugar": (
        f"{_FAINT} hypoglycaemia hypoglycemia hypoglycaemic hypoglycemic hypo hypos sugar sugars glucose coma "
        "neuroglycopenia rbs grbs"
    ),
    "low sodium": (
        "hyponatraemia hyponatremia hyponatraemic hyponatremic sodium salt electrolyte electrolytes dyselectrolytemia "
        "dyselectrolytaemia confusion confused delirium encephalopathy sensorium 118"
    ),
    "liver injury": (
        "liver hepatitis hepatic hepatotoxicity hepatotoxic hepatocellular hepatopathy dili dih transaminitis "
        "transaminase transaminases aminotransferases enzymes alt ast sgpt sgot lft lfts bilirubin jaundice icterus "
        "vomiting vomited nausea anorexia appetite"
    ),
    "tendinitis": (
        "tendinitis tendonitis tendinopathy tendonopathy tendinosis tenosynovitis tendon tendons tendo achilles heel"
    ),
    "bleeding": (
        "bleed bleeds bleeding bled blood haemorrhage hemorrhage haemorrhagic hemorrhagic melaena melena malena black "
        "tar tarry stool stools ulcer ulceration gastrointestinal gastric gastritis gastropathy ugib gib"
    ),
}


def described_as(*reactions: str) -> Mentions:
    """A text that has any lay or clinical word for one of those reactions, or at least none for another."""
    own = list(dict.fromkeys(word for one in reactions for word in _WORDS[one].split()))
    others = {word for words in [*_WORDS.values(), _NO_REACTION] for word in words.split()}
    return Mentions(any_of=own, rather_than=sorted(others - set(own)))
