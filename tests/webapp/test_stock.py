from chartwork_ehr import records as r
from chartwork_ehr.generate.clinic import Clinic
from chartwork_ehr.generate.problems import EVERYDAY
from chartwork_tasks.kit.shelves import ALL_PAIRS
from chartwork_tasks.kit.stock import keep_in_date


def test_reading_a_level_shows_the_record_behind_it(clinic):
    medicine = "ramipril-5"
    assert clinic.call("pharmacy", "list_stock_levels", text="ramipril 5")["rows"][0]["id"] is None
    level = clinic.call("pharmacy", "set_reorder_level", medicine=medicine, minimum=30, target=90)["id"]
    for tool, arguments in (
        ("list_stock_levels", {"text": "ramipril"}),
        ("get_medicine_stock", {"medicine": medicine}),
    ):
        clinic.call("pharmacy", tool, **arguments)
        assert level in clinic.audit()[-1].shown


def test_the_background_shelves_what_it_planned():
    clinic = Clinic("shelves", "pharmacy")
    plan = clinic.planned_shelves()
    clinic.finish()
    shelved = sorted(batch.medicine for batch in clinic.all(r.Batch) if batch.branch == clinic.branch)
    assert shelved == [medicine for medicine, lots in plan.items() for _ in lots]


def test_a_scene_can_keep_expired_batches_off_the_shelves():
    clinic = Clinic("shelves", "pharmacy")
    assert any(lot.expires_in_months < 0 for lots in clinic.planned_shelves().values() for lot in lots)
    keep_in_date(clinic)
    clinic.finish()
    assert all(batch.expiry >= clinic.today for batch in clinic.all(r.Batch))


def test_the_background_neither_orders_nor_spreads_the_medicines_that_scenes_move():
    assert {medicine for pair in ALL_PAIRS for medicine in pair}.isdisjoint(EVERYDAY)
