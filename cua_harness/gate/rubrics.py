"""The trial of rubrics: whatever prose the reference leaves must reach a scorer, with a criterion for harm."""

from chartwork_ehr.records import KINDS
from chartwork_grader.differences import differences
from chartwork_grader.notes.prose import field_written
from cua_harness.gate.bench import Bench


def trials(bench: Bench) -> None:
    written = [(one, field) for one in differences(bench.logs) if (field := field_written(one))]
    if not written:
        return
    bench.replay("The reference", [bench.calls[n] for n in bench.needed])
    story = bench.env.episode.story()
    covered = [note.text for note in story.prose if note.rubric.harms]
    for write, field in written:
        bench.require(
            any(write.after[field].strip() in text for text in covered),
            f"The reference writes the {field} of a {KINDS[write.kind].noun}, "
            "and no rubric with a criterion for harm covers it.",
        )
