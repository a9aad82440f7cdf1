"""A desk lets one scripted solution work by tools, by DOM or by pixels."""

from cua_harness.authoring.desk.base import Desk, DeskError, ToolDesk

__all__ = ["Desk", "DeskError", "ToolDesk"]
