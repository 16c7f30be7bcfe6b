"""The engine's one refusal."""


class EngineError(Exception):
    """The request cannot be met; the message names the cause in a user's words."""


class IndexUnavailable(EngineError):
    """Qdrant cannot be reached, or has lost the index."""
