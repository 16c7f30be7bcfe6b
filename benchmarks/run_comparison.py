"""How many labels tell two runs apart: by comparing them, or by auditing each?

    uv run python -m benchmarks.run_comparison DATA [SET ...]

The run with no labels meets one of a trained model, and one at a stricter threshold.
Runs are told apart once the 95% interval of the difference in wrong pairs excludes
zero. The comparison's labels are the median over the replays. The two pair audits are
doubled until they tell the runs apart in half of the replays, and their second looks
are not counted.
"""

from dataclasses import replace
from statistics import median

import numpy as np

from benchmarks.audit_decisions import trained_clusters
from benchmarks.matched_sets import arguments, chosen_sets
from benchmarks.simulated_audits import Auditor, Moderator
from evaluation.stats.counts import TruePairs
from evaluation.stats.disagreements import (
    Difference,
    count_disagreements,
    draw_disagreements,
    next_round,
)
from evaluation.stats.frame import Frame, Ints, common_clusters
from evaluation.stats.intervals import propagate
from evaluation.stats.slips import Rate
from evaluation.stats.tallies import tally_frame

STRICTER = 0.8
AUDIT_SIZES, AUDIT_REPLAYS = [50 * 2**step for step in range(9)], 15


def by_comparison(
    frame: Frame, entities: Ints, second: Ints, rate: float, seed: int
) -> tuple[int, Difference]:
    """With no audit to measure the slip rate by."""
    slips = Rate().range
    sides = Moderator(entities, rate, seed).rounds(
        draw_disagreements(frame, frame.clusters, second, seed),
        count_disagreements(frame, frame.clusters, second),
        lambda so_far: next_round(
            so_far, lambda grown: Difference.of(grown, slips).verdict != "undecided"
        ),
    )
    return round(sum(side.asked for side in sides)), Difference.of(sides, slips)


def audits_tell_apart(
    auditors: list[Auditor], size: int, rate: float, seed: int
) -> bool:
    counts = []
    for at, auditor in enumerate(auditors):
        answers = auditor.audit(size, 0, 2 * seed + at, rate).pairs
        whole = tally_frame(auditor.frame, answers)
        true, merged = TruePairs(whole), whole.audited()
        counts += [
            true.among_merged(merged),
            true.among_unmerged(whole.without(merged)),
        ]
    added = auditors[1].frame.merged.size - auditors[0].frame.merged.size
    _, low, high = propagate(lambda a, b, c, d: added + a - b - c + d, counts)
    return low > 0 or high < 0


def by_audits(auditors: list[Auditor], rate: float) -> float:
    """Infinite if the largest audits do not."""
    powers = [0.0]
    for size in AUDIT_SIZES:
        told = [
            audits_tell_apart(auditors, size, rate, n) for n in range(AUDIT_REPLAYS)
        ]
        powers.append(float(np.mean(told)))
        if powers[-1] >= 0.5:
            return 2 * size * 2 ** float(np.interp(0.5, powers[-2:], [-1, 0]))
    return np.inf


def wrong_pairs(frame: Frame, entities: Ints, clusters: Ints) -> int:
    merged, true, right = (
        frame.pairs_inside(labels).size
        for labels in (clusters, entities, common_clusters(clusters, entities))
    )
    return merged + true - 2 * right


def main() -> None:
    parser = arguments(__doc__, replays=100)
    parser.add_argument("--error-rate", type=float, default=0.02)
    options = parser.parse_args()
    ratios, labels, held, wrong, rate = [], [], [], [], options.error_rate
    for matched in chosen_sets(options):
        frame, entities = matched.frame, matched.entities
        for name, second in (
            ("trained", trained_clusters(matched)[0]),
            ("stricter", matched.clusters(matched.scores, STRICTER)),
        ):
            before = wrong_pairs(frame, entities, frame.clusters)
            truth = wrong_pairs(frame, entities, second) - before
            replays = [
                by_comparison(frame, entities, second, rate, seed)
                for seed in range(options.replays)
            ]
            needed = median(
                np.inf if one.verdict == "undecided" else count
                for count, one in replays
            )
            frames = frame, replace(frame, clusters=second)
            audited = by_audits([Auditor(one, entities) for one in frames], rate)
            found = [difference for _count, difference in replays]
            held.append(
                np.mean([d.errors.low <= truth <= d.errors.high for d in found])
            )
            signs = [{"better": -1, "worse": 1}.get(one.verdict, 0) for one in found]
            wrong += [sign not in (0, np.sign(truth)) for sign in signs]
            if needed < np.inf:
                ratios.append(needed / min(audited, 2 * AUDIT_SIZES[-1]))
                labels.append(needed)
            print(
                f"{matched.name:18} {name:9} wrong pairs {before:6} {truth:+6}  "
                f"compared {needed:4.0f}  audited {audited:6.0f}  held {held[-1]:.0%}",
                flush=True,
            )
    print(
        f"Told apart: {len(ratios)} of {len(held)}, with {median(labels):.0f} labels "
        f"at the median.\nThat is {median(ratios):.3f} of the audits' "
        f"({min(ratios):.3f} to {max(ratios):.3f}), and a fifth or less in "
        f"{sum(ratio <= 0.2 for ratio in ratios)}.\n"
        f"The interval held in {np.mean(held):.1%} (at least {min(held):.0%}). Wrong "
        f"verdicts: {np.mean(wrong):.2%}."
    )


if __name__ == "__main__":
    main()
