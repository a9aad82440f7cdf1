"""The accounts that an episode may be worked under, and the tool that changes between them."""

from chartwork_ehr.errors import Invalid
from chartwork_ehr.roles import Actor
from chartwork_ehr.staff import signin
from chartwork_ehr.staff.records import Account
from chartwork_ehr.storage.shapes import Json
from chartwork_ehr.storage.transaction import Transaction

PASSWORD = "teamwork"
"""For episodes that start signed in. It is no secret: the prompt gives it, and no other account has any."""
SIGN_IN: Json = {
    "name": "sign_in",
    "description": "Sign out, and sign in as another of the staff whom you work as. Your tools become that role's.",
    "parameters": {
        "type": "object",
        "properties": {"username": {"type": "string"}},
        "required": ["username"],
    },
}


def sign_in(tx: Transaction, team: list[Actor], arguments: Json) -> Json:
    """A browser that is signed in changes user too."""
    member = next((one for one in team if one.username == str(arguments.get("username")).strip().lower()), None)
    if not member or not (account := tx.get(Account, member.id)).active:
        raise Invalid(username=f"Give one of {', '.join(one.username for one in team)}.")
    signin.switch_user(tx, account)
    return {"message": f"Signed in as {member.name}, {member.role} at {member.branch_name}."}
