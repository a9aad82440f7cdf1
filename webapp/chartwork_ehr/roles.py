"""The five roles, and the signed-in user."""

from typing import Literal, get_args

from pydantic import BaseModel

Role = Literal["reception", "doctor", "lab", "pharmacy", "admin"]
"""What a member of staff works as, which decides their screens and tools."""
EVERYONE: tuple[Role, ...] = get_args(Role)
CLINICAL: tuple[Role, ...] = ("doctor", "lab", "pharmacy")


class Actor(BaseModel, frozen=True):
    id: str
    name: str
    username: str
    role: Role
    branch: str
    branch_name: str
