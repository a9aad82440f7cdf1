"""Gives each piece of prose that a scene asks for its rubric."""

from chartwork_ehr.words import show
from chartwork_grader.notes.general import general_rubric, with_general_harms
from chartwork_grader.notes.prose import field_asked_for
from chartwork_grader.rubrics import Note, Rubric
from cua_harness.authoring.scenes import Scene


def scored_notes(scene: Scene, rubric: Rubric) -> list[Note]:
    """Those that `Scene.score` named, by the rubric of the scene's workflow."""
    notes = []
    for (check, field), given in scene.writing.items():
        facts = {name: None if fact is None else show(fact) for name, fact in given.items()}
        known = {name: fact for name, fact in facts.items() if fact is not None}
        own = rubric.part_for(check, field).filled(facts)
        if own.harms:
            notes.append(Note(check=check, field=field, facts=known, rubric=own))
        else:
            notes.append(
                Note(check=check, field=field, facts=known, rubric=with_general_harms(own, field), general=True)
            )
    return notes


def all_notes(scene: Scene, rubric: Rubric | None) -> list[Note]:
    """The scene's own, then its items', and then any other required prose with a general rubric."""
    general = [
        Note(check=name, field=field, facts={}, rubric=general_rubric(field), general=True)
        for name, check in scene.checks.items()
        if (field := field_asked_for(check))
    ]
    own = scored_notes(scene, rubric) if rubric else []
    notes: dict[tuple[str, str], Note] = {}
    for note in [*own, *scene.notes_of_items, *general]:
        notes.setdefault((note.check, note.field), note)
    return list(notes.values())
