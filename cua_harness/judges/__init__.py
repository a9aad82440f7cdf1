"""The judges that `--judge` can name."""

from cua_harness.agents import VENDORS
from cua_harness.agents.base import AgentChoice
from cua_harness.basics import extras
from cua_harness.basics.errors import UsageError
from cua_harness.judges.base import Judge


def load_judge(choice: AgentChoice) -> Judge:
    kind, _, detail = choice.name.partition(":")
    if kind in VENDORS:
        extras.require("models")
        from cua_harness.judges.model import ModelJudge

        return ModelJudge(choice)
    if kind != "local":
        raise UsageError(f"There is no judge named {choice.name!r}. Give local, or {':NAME, '.join(VENDORS)}:NAME.")
    if choice.settings or choice.base_url:
        raise UsageError("The local judge has no settings. local:MODEL names another entailment model, or its folder.")
    extras.require("judge")
    from cua_harness.judges.entailment import MODEL, Entailment
    from cua_harness.judges.local import LocalJudge

    return LocalJudge(detail or MODEL, Entailment(detail or MODEL))
