class Refusal(Exception):
    """A request that cannot be carried out. The message names the cause for a person, and nothing has changed."""
