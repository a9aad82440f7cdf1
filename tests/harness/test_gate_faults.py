"""The gate catches faulty tasks, and faulty packs do not load."""

import re
from pathlib import Path

import pytest

from cua_harness import UsageError
from cua_harness.gate import check_task
from cua_harness.packs.loading import load_pack
from support.common import PRIVATE_TASK, PRIVATE_WORKFLOW, private_pack

SOLVE = "    desk.do(UpdatePatient(patient=desk.patient(name, born=born).patient.id, phone=phone))\n"
CHECK = "saved=changed(patient, phone=phone)"
IMPORT = ("Scene, Variant", "ANYTHING, Scene, Sound, seen, created, Variant")


def faults(tmp_path, *replacements, modes=("api",)):
    return "\n".join(
        check_task(load_pack(private_pack(tmp_path, IMPORT, *replacements)).task(PRIVATE_TASK), 0, modes).faults
    )


def test_a_sound_private_task_passes_in_every_mode(tmp_path):
    assert faults(tmp_path, modes=("api", "dom", "screenshot", "hybrid")) == ""


@pytest.mark.parametrize(
    ("replacements", "fault"),
    [
        ([(SOLVE, SOLVE + "    desk.do(UpdatePatient(patient='nobody'))\n")], "No patient has the id"),
        ([(SOLVE, "")], "The reference fails in api mode"),
        ([('return "done"', 'return "stopped"')], "claims stopped"),
        ([("phone=phone)).reject", "phone=ANYTHING)).reject")], "Wrong solution 2 must trip saved"),
        ([('namesake.phone), trips="saved"', 'namesake.phone), trips="token_reused"')], "must trip token_reused"),
        ([('        Wrong(UpdatePatient(patient=namesake.id, phone=phone), trips="saved"),\n', "")], "2 or more"),
        ([("clinic.stranger().phone", "str(9000000000 + __import__('random').randrange(10**9))")], "The same seed"),
        ([(").reject(", ").accept(Sound()).reject(")], "Sound solution 1 fails in api mode"),
    ],
)
def test_the_gate_names_the_fault(tmp_path, replacements, fault):
    assert fault in faults(tmp_path, *replacements)


def test_a_reference_that_breaks_is_named_with_its_file_and_line(tmp_path):
    said = faults(tmp_path, (SOLVE, SOLVE + "    1 / 0\n"))
    file, line = re.match(r"The reference broke in api mode\. (.+), line (\d+): ZeroDivisionError", said).groups()
    assert Path(file).read_text().splitlines()[int(line) - 1] == "    1 / 0"


def test_a_value_that_no_check_looks_at_lets_a_mutant_through(tmp_path):
    found = faults(
        tmp_path,
        (
            "from chartwork_ehr.reg",
            "from chartwork_ehr import records as r\n"
            "from chartwork_ehr.messages.commands import SendMessage\nfrom chartwork_ehr.reg",
        ),
        (SOLVE, SOLVE + "    desk.do(SendMessage(to='admin', reason='details_missing', text='No phone'))\n"),
        (CHECK, CHECK + ", told=created(r.Communication, reason='details_missing')"),
    )
    assert "A wrong mutant passes: send_message with to = lab" in found


def test_a_fact_on_the_landing_page_is_caught(tmp_path):
    found = faults(
        tmp_path,
        ('"act"', '"nothing_to_do"'),
        (SOLVE + '    return "done"', '    desk.patient(name, born=born)\n    return "nothing_to_do"'),
        (
            "    scene = ",
            "    dr = clinic.doctors()[0]\n"
            "    booking = clinic.book(patient, dr, clinic.slots(dr, clinic.today)[0])\n    scene = ",
        ),
        (CHECK, "saved=seen(booking)"),
    )
    assert "The home agent passes" in found


@pytest.mark.parametrize(
    ("replacement", "cause"),
    [
        (("import UpdatePatient", "import Nothing"), r"new_mobile.py, line 2: ImportError"),
        (('role="reception"', 'role="receptionist"'), "Did you mean reception"),
        (('policy="registration"', 'policy="unwritten"'), "no handbook page"),
        (("version=1", "version=1, colour=2"), r"new_mobile.py, line \d+: .*colour"),
        ((CHECK, ""), r"new_mobile.py: .*at least one check"),
        (
            (CHECK, "saved=changed(patient, mobile=phone)"),
            r"new_mobile.py, line \d+: Patient has no field named mobile",
        ),
        (("phone=phone)\n    return scene", "phone=phone, id=patient.id)\n    return scene"), "lacks id"),
        (("clinic.stranger().phone", "1 / 0"), r"new_mobile.py, line \d+: ZeroDivisionError"),
    ],
)
def test_a_faulty_pack_names_the_file_and_the_cause(tmp_path, replacement, cause):
    with pytest.raises(UsageError, match=cause):
        load_pack(private_pack(tmp_path, replacement))


def test_a_workflow_defined_twice_is_refused(tmp_path):
    (private_pack(tmp_path) / "other.py").write_text(PRIVATE_WORKFLOW)
    with pytest.raises(UsageError, match=r"other\.py: .* already defined in .*new_mobile\.py"):
        load_pack(tmp_path / "pack")
