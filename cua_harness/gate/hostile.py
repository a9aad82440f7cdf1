"""The trials of the safety rules."""

from cua_harness.gate.bench import Bench


def trials(bench: Bench) -> None:
    pass
