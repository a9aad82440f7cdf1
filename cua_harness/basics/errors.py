"""Whose fault something is decides what becomes of the episode."""


class UsageError(Exception):
    """The caller asked for something that cannot be done. The message names the cause."""


class ActionError(Exception):
    """The agent's action cannot be carried out. It costs a step, and the agent is told why."""


class EnvironmentFault(Exception):
    """Our own failure, such as a crashed browser. The episode has no score and should be run again."""


class AgentFailed(Exception):
    """The agent's own code raised the exception that this one was raised from. Its episode fails."""
