"""Why the episode server refuses a request that is well formed."""


class Full(Exception):
    """A limit on what the server holds has been reached."""


class Gone(Exception):
    """There is no such episode or snapshot, or no longer."""


class Conflict(Exception):
    """What has happened already rules the request out."""


class KeyReused(Exception):
    """An Idempotency-Key came again with another request."""
