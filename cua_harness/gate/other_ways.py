"""The trials of other sound ways to say or do the same."""

from cua_harness.gate.bench import Bench


def trials(bench: Bench) -> None:
    pass
