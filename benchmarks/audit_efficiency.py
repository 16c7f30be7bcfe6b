"""How many labels does stratifying save?

Compares pair audits by their error in recall among candidates.

    uv run python -m benchmarks.audit_efficiency DATA [SET ...]

A uniform audit is doubled until its mean squared error is that of the stratified one.
Exits with 1 if that takes less than five times the labels on the median set.
"""

import sys
from dataclasses import replace
from statistics import median

import numpy as np

from benchmarks.matched_sets import arguments, chosen_sets
from benchmarks.simulated_audits import Auditor
from evaluation.stats.estimates import estimate

LEAST_SAVING, MOST_DOUBLINGS = 5, 7


def error(auditor: Auditor, pairs: int, replays: int, truth: float) -> float:
    """The root mean squared error."""
    audits = (
        estimate(auditor.frame, auditor.audit(pairs, 0, seed, again=False).pairs)
        for seed in range(replays)
    )
    estimates = [
        figure.estimate for audit in audits if (figure := audit.recall_among_candidates)
    ]
    return float(np.sqrt(np.mean((np.array(estimates) - truth) ** 2)))


def main() -> None:
    parser = arguments(__doc__, replays=1000)
    parser.add_argument("--pairs", type=int, default=400)
    options = parser.parse_args()
    savings = []
    for matched in chosen_sets(options):
        stratified, uniform = (
            Auditor(replace(matched.frame, banded=banded), matched.entities)
            for banded in (True, False)
        )
        truth = stratified.truth(matched.frame.clusters)["recall_among_candidates"]
        goal = error(stratified, options.pairs, options.replays, truth)
        errors = [error(uniform, options.pairs, options.replays, truth)]
        while errors[-1] > goal and len(errors) <= MOST_DOUBLINGS:
            errors.append(
                error(uniform, options.pairs * 2 ** len(errors), options.replays, truth)
            )
        # Between the last two sizes, the error is taken to follow a power of the size.
        last_two = np.log(np.maximum(errors[:-3:-1], 1e-9))
        doublings = np.interp(
            np.log(max(goal, 1e-9)),
            last_two,
            len(errors) - 1 - np.arange(len(last_two)),
        )
        savings.append(2 ** float(doublings))
        print(
            f"{matched.name:18} error at {options.pairs} labels: {goal:.4f} "
            f"stratified, {errors[0]:.4f} uniform; uniform needs "
            f"{'over ' * (errors[-1] > goal)}{savings[-1]:.1f} times the labels",
            flush=True,
        )
    print(f"median: {median(savings):.1f} times")
    sys.exit(median(savings) < LEAST_SAVING)


if __name__ == "__main__":
    main()
