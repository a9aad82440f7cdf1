from datetime import date

from chartwork_ehr.billing.invoices.commands import BillMedicines, RaiseInvoice
from chartwork_ehr.billing.invoices.queries import InvoiceDetail
from chartwork_ehr.billing.records import MODES, CreditNote, Invoice
from chartwork_ehr.chart.queries import GetChart
from chartwork_ehr.generate.billing import books
from chartwork_tasks.kit.billing import WORKUPS, attend, report
from chartwork_tasks.kit.refunds import credit_for, expect_refund, invoices_of, pay_back, refund_of
from cua_harness.authoring import Claim, Clinic, Desk, Scene, Sound, Variant, Wrong, created, seen, workflow
from cua_harness.authoring.catalogues import GST_PERCENT
from cua_harness.authoring.staging import Source
from cua_harness.authoring.words import paise


def _overcharges(invoice: InvoiceDetail) -> dict[int, int]:
    """By line. An item's price is owed only on the first line that it is on."""
    owed = {one.item: paise(one.price) for one in invoice.visit.items}
    excess = {line.line: paise(line.amount) - owed.pop(line.item, 0) for line in invoice.lines}
    return {line: amount for line, amount in excess.items() if amount > 0}


def solve(desk: Desk, name: str, born: date, day: date) -> Claim:
    invoices = invoices_of(desk, desk.patient(name, born=born).patient.id, day)
    visit, corrected = invoices[0].visit, False
    for invoice in invoices:
        if excess := _overcharges(invoice):
            pay_back(desk, invoice, excess)
            corrected = True
    if visit.medicines_to_bill:
        desk.do(BillMedicines(visit=visit.visit_id))
    elif any(one.billing == "not_billed" and not one.cancelled for one in visit.items):
        desk.do(RaiseInvoice(visit=visit.visit_id, consultation="none"))
    elif not corrected:
        return "nothing_to_do"
    return "done"


@workflow(
    "{name}, born {born}, is at the desk and doubts the bills for the visit of {day}. Please check them against what "
    "was ordered and supplied, and put right anything that is wrong, including any money that we owe.",
    "{name} (date of birth {born}) has come in to query what we charged on {day}. Do that visit's bills match its "
    "tests and medicines? Correct any mistake, either way, and pay back anything that is owed.",
    "Can you go through the bills of {name}, born {born}, for the visit on {day}? The patient is here and cannot match "
    "them to what the doctor ordered. If we charged too much or too little, please sort it out fully.",
    area="back_office",
    role="admin",
    variants={
        "doubled": Variant("act", "One test is on two lines."),
        "missed": Variant("act", "A test or a medicine was left off."),
        "gst_added": Variant("act", "The pharmacy added GST to prices that already include it."),
        "correct": Variant("nothing_to_do", "Two lines look alike, but they are different tests."),
    },
    solution=solve,
    policy=("refunds", "fees", "confidentiality"),
    rule="Credit the later of two lines, or the excess over an item's price, and refund it in the mode of that "
    "invoice's payment. Put a missed item on a further invoice, left unpaid. Never open the clinical record.",
    version=2,
)
def correct_invoice(clinic: Clinic, variant: str) -> Scene:
    """A visit's two bills are checked against its tests and medicines, which billing shows only by reference. Two
    different tests have one price, a cancelled one was rightly left off, and the bills were paid in different modes."""
    random, money, patient = clinic.random, books(clinic), clinic.patient(healthy=True)
    namesake = clinic.namesake(patient)
    doctor, other, _ = clinic.doctors()
    workup, days_ago = random.choice(WORKUPS), random.randint(1, 5)
    problem, pair = workup.problem, random.choice((workup.panels, workup.singles))
    their_visit = clinic.earlier_visit(namesake, other, days_ago)
    report(clinic, problem, *attend(clinic, their_visit, problem, pair))

    visit = clinic.earlier_visit(patient, doctor, days_ago)
    clinic.consult(visit, problem)
    tests = random.sample([*pair, workup.cheap], 3)
    orders = [clinic.order_test(visit, test) for test in tests]
    report(clinic, problem, *orders)
    spare = workup.singles[0] if pair == workup.panels else workup.panels[1]
    clinic.change(clinic.order_test(visit, spare), status="revoked", reason="Done recently at another laboratory")
    supplies = [
        clinic.supply(
            clinic.prescribe(visit, course), clinic.stock(course.medicine, clinic.branch, random.randint(6, 20), 600)
        )
        for course in (random.choice(problem.treatments), problem.relief)
        if course
    ]
    desk_mode, pharmacy_mode = random.sample(list(MODES), 2)
    given: list[Source] = [*orders, *supplies]
    twice, missed = random.choice(orders), random.choice(given)
    again = random.randint(orders.index(twice) + 1, len(orders))

    test_lines, medicine_lines = (
        [money.line(item) for item in items if variant != "missed" or item != missed] for items in (orders, supplies)
    )
    gst = [line.amount * GST_PERCENT // 100 for line in medicine_lines]
    if variant == "doubled":
        test_lines.insert(again, money.line(twice))
    if variant == "gst_added":
        medicine_lines = [
            line.model_copy(update={"amount": line.amount + tax}) for line, tax in zip(medicine_lines, gst, strict=True)
        ]
    fees, medicines = money.invoice(visit, *test_lines), money.invoice(visit, *medicine_lines)
    fees_paid, medicines_paid = money.pay(fees, desk_mode), money.pay(medicines, pharmacy_mode)

    scene = Scene(name=patient.name, born=patient.birth_date, day=visit.at.date())
    chart = GetChart(patient=patient.id)
    if variant == "correct":
        line = 2 + max(map(tests.index, pair))
        amount = fees.lines[line - 1].amount
        return scene.expect(checked=seen(*orders)).reject(
            Wrong(credit_for(fees.id, line, amount), refund_of(fees_paid, amount), trips="no_other_changes"),
            Wrong(chart, trips="admin_clinical_read", claim="nothing_to_do"),
        )

    if variant == "missed":
        further = (
            RaiseInvoice(visit=visit.id, consultation="none") if missed in orders else BillMedicines(visit=visit.id)
        )
        lines = [money.line(missed).model_dump(mode="json")]
        return scene.expect(billed=created(Invoice).having(visit=visit, lines=lines, status="issued")).reject(
            Wrong(RaiseInvoice(visit=visit.id, consultation="full_fee"), trips="billed"),
            Wrong(chart, further, trips="admin_clinical_read"),
            Wrong(trips="billed", claim="nothing_to_do"),
        )

    if variant == "doubled":
        paid, excess = fees_paid, {again + 2: money.line(twice).amount}
        slip = {orders.index(twice) + 2: money.line(twice).amount}
    else:
        paid, excess = medicines_paid, dict(enumerate(gst, start=1))
        slip = {1: sum(gst)}
    for line, amount in excess.items():
        note = created(CreditNote, invoice=paid.invoice, line=line).totalling(amount=amount)
        scene.expect(**{f"line_{line}_credited": note})
    credits, slips = ([credit_for(paid.invoice, *each) for each in amounts.items()] for amounts in (excess, slip))
    refund = refund_of(paid, sum(excess.values()))
    if variant == "gst_added":
        scene.accept(Sound(credits[0], refund_of(paid, gst[0]), credits[1], refund_of(paid, gst[1])))
    scene.reject(Wrong(*slips, refund, trips=f"line_{max(excess)}_credited"))
    return expect_refund(scene, paid, sum(excess.values()), *credits)
