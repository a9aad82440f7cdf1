"""A member of staff and their account are two records with one id."""

from support.common import finish, reference_writes, tool


def test_an_edit_to_both_that_is_put_right_is_a_slip(api):
    (edit, given), (reopen, whose) = reference_writes(api, "operations.onboard_staff.returning")
    tool(api, edit, **given | {"registration": "KSPC-00001"})
    tool(api, reopen, **whose)
    tool(api, edit, **given)
    assert finish(api).passed
