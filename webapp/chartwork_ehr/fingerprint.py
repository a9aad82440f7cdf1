"""Short values that change whenever code could behave differently, but not when it is only commented or laid out."""

from collections.abc import Callable
from functools import cache

from chartwork_ehr.generate.cache import environment_sources, remembered
from chartwork_ehr.normal_forms import normal_digest
from chartwork_ehr.sources import Sources, ehr_sources, exact_digest


def code_fingerprint(name: str, sources: Sources, digest: Callable[[Sources], str] = normal_digest) -> str:
    """Parsing a package takes a second, so the result is cached under the exact bytes that it was worked out from."""
    return remembered(f"{name}-{exact_digest(ehr_sources() | sources)}", lambda: digest(sources))


@cache
def environment_fingerprint() -> str:
    """Of all that decides how the EHR behaves, looks and generates."""
    return code_fingerprint("environment", environment_sources())
