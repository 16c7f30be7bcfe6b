"""A named measure of a pair, and the rulings that outrank all measures."""

from dataclasses import dataclass

from dedup_engine.arrays import Floats

FORCED, VETOED = 1, -1


@dataclass(frozen=True)
class Feature:
    """A measure, and how to put it in words."""

    name: str
    column: str = ""  # the column that it reads, if only one
    supports: str = ""  # what to say when it speaks for "same"
    opposes: str = ""  # and for "different"
    # 1 when a larger value speaks for "same", -1 for "different", 0 when either may.
    direction: int = 0
    # The value at which `opposes` stops being a true thing to say, and `supports`
    # starts.
    pivot: float = 0.5
    label: str = ""  # what "%(name)s" stands for in the phrases, if not for the column


Measured = dict[Feature, Floats]
