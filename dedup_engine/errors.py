"""The engine's one refusal."""


class EngineError(Exception):
    """The request cannot be met; the message names the cause in a user's words.

    A page translates the `phrase`, and then fills in the `facts`.
    """

    def __init__(self, phrase: str = "", **facts: object) -> None:
        super().__init__(phrase % facts if facts else phrase)
        self.phrase, self.facts = phrase, facts


class IndexUnavailable(EngineError):
    """Qdrant cannot be reached, or has lost the index."""
