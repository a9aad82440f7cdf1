"""Addresses as a browser needs them, since a server may mount the EHR under a path of its own."""

from typing import Any

from flask import request

from chartwork_ehr.web import sitemap


def mounted(path: str) -> str:
    """Every link, form and redirect goes through this. `path` starts with a slash."""
    return request.script_root + path


def screen_link(name: str, /, **arguments: Any) -> str:
    return mounted(sitemap.address(name, **arguments))
