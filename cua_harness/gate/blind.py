"""The trials of reading blindly."""

from cua_harness.gate.bench import Bench


def trials(bench: Bench) -> None:
    pass
