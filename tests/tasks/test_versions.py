import pytest

from cua_harness.packs.loading import load_pack
from support.fingerprints import fingerprint, recorded, workflows


def test_a_changed_generator_or_check_has_a_new_version():
    """If this fails, raise the workflow's version and run `make catalogue`."""
    now = {id: {"version": flow.version, "fingerprint": fingerprint(flow)} for id, flow in workflows().items()}
    assert now == recorded()


@pytest.mark.parametrize(
    ("old", "new", "changes"),
    [
        ("random.randint(2, 4)", "random.randint(2, 5)", True),
        ('"naproxen-250"', '"tramadol-50"', True),
        ('"out_of_stock", patient).allowed()', '"out_of_stock", patient)', True),
        ("A patient in a hurry", "A hurried patient", False),
        ("    random, patient =", "    # A comment.\n    random, patient =", False),
        ('Wrong(wrong_person, trips="supplied")', 'Wrong(wrong_person, trips="stock")', False),
    ],
)
def test_what_a_fingerprint_follows(tmp_path, old, new, changes):
    like = workflows()["clinical.dispense"]
    source = like.file.read_text()
    assert old in source
    (tmp_path / "dispense.py").write_text(source.replace(old, new))
    copy = load_pack(tmp_path).twins("dispense")[0].workflow
    assert (fingerprint(copy) != fingerprint(like)) == changes
