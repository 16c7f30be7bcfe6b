"""People's answers, as training takes them."""

from dataclasses import dataclass

import numpy as np

from dedup_engine.arrays import Bools, Ints
from dedup_engine.constraints import Constraints


@dataclass
class Labels:
    """Pairs of record positions, which need not be candidates, and whether each is the
    same.
    """

    left: Ints
    right: Ints
    same: Bools

    def constraints(self) -> Constraints:
        answers = zip(
            *(np.asarray(part).tolist() for part in (self.left, self.right, self.same)),
            strict=True,
        )
        return Constraints(
            [[left, right]] if same else [[left], [right]]
            for left, right, same in answers
        )
