"""Can tuning and the gate be trusted?

Replays them on audits of data with known entities.

    uv run python -m benchmarks.audit_decisions DATA [SET ...]

Exits with 1 if a precision target is missed too often or certified too seldom, or if
the gate errs.
"""

import sys
from collections import Counter

import numpy as np

from benchmarks.matched_sets import Matched, arguments, chosen_sets
from benchmarks.simulated_audits import Auditor
from dedup_engine.labels import Labels
from dedup_engine.settings import DEFAULT_THRESHOLD
from dedup_engine.training import train
from evaluation.limits import COMPARED_PER_SIDE, THRESHOLDS
from evaluation.stats.curves import project
from evaluation.stats.frame import Ints, together
from evaluation.stats.gate import MARGIN, contest, draw_disagreements
from evaluation.stats.sampling import draw
from evaluation.stats.tallies import Answers, Cell, Clustered
from evaluation.stats.tuning import best_f1, for_precision

TARGETS = (0.8, 0.9, 0.95)
MOST_MISSED, EASY_TARGET, EASY_PRECISION, LEAST_CERTIFIED = 0.05, 0.9, 0.96, 0.8
TRAINING_LABELS, GATE_REPLAYS = 500, 40


def tuning_holds(matched: Matched, auditor: Auditor, audits: list[Answers]) -> bool:
    clusterings = {
        threshold: matched.clusters(matched.scores, threshold)
        for threshold in THRESHOLDS
    }
    truths = {
        threshold: auditor.truth(clusters)
        for threshold, clusters in clusterings.items()
    }
    clustered = {
        threshold: Clustered.of(matched.frame, clusters)
        for threshold, clusters in clusterings.items()
    }
    curves = [project(matched.frame, answers, clustered) for answers in audits]
    present, holds = truths[DEFAULT_THRESHOLD], True
    print(
        f"  precision {present['precision']:.3f} now, "
        f"{max(one['precision'] for one in truths.values()):.3f} at best"
    )
    for target in TARGETS:
        certified = [
            point
            for points in curves
            if (point := for_precision(points, target, plan=False).point)
        ]
        missed = sum(
            truths[point.threshold]["precision"] < target for point in certified
        ) / len(audits)
        print(
            f"  target {target:.0%}: certified in {len(certified) / len(audits):.1%}, "
            f"missed in {missed:.1%}"
        )
        is_easy = target == EASY_TARGET and present["precision"] > EASY_PRECISION
        holds &= missed <= MOST_MISSED and (
            not is_easy or len(certified) >= LEAST_CERTIFIED * len(audits)
        )
    gains = {
        at: truth["f1_among_candidates"] - present["f1_among_candidates"]
        for at, truth in truths.items()
    }
    gained = [
        gains[point.threshold] if (point := best_f1(points, DEFAULT_THRESHOLD)) else 0
        for points in curves
    ]
    print(
        f"  best F1: gained {np.mean(gained):+.3f} on average, of a possible "
        f"{max(gains.values()):+.3f}",
        flush=True,
    )
    return holds


def gate_holds(matched: Matched, auditor: Auditor, audits: list[Answers]) -> bool:
    frame, holds = matched.frame, True
    sample = draw(frame, TRAINING_LABELS, seed=-1)
    same = together(matched.entities, sample.left, sample.right)
    seen = set(zip(sample.left.tolist(), sample.right.tolist(), strict=True))
    for name, taught in (
        ("true", same),
        ("shuffled", np.random.default_rng(0).permutation(same)),
    ):
        model = train(matched.evidence, Labels(sample.left, sample.right, taught))
        challenger = matched.clusters(model.score(matched.evidence))
        gain = (
            auditor.truth(challenger)["f1_among_candidates"]
            - auditor.truth(frame.clusters)["f1_among_candidates"]
        )
        both = [
            verdicts(auditor, answers, challenger, seen, seed)
            for seed, answers in enumerate(audits)
        ]
        first, last = (Counter(some) for some in zip(*both, strict=True))
        print(
            f"  gate, {name} labels (real F1 {gain:+.3f}): {dict(first)}; after its "
            f"questions {dict(last)}",
            flush=True,
        )
        wrong = last["no worse"] if gain < -MARGIN else last["worse"] if gain > 0 else 0
        holds &= wrong <= MOST_MISSED * len(audits)
    return holds


def verdicts(
    auditor: Auditor,
    answers: Answers,
    challenger: Ints,
    seen: set[tuple[int, int]],
    seed: int,
) -> list[str]:
    """By the audit, and once the questions that an undecided verdict queues are
    answered.

    `seen` is left out.
    """
    frame = auditor.frame

    def unseen(left: Ints, right: Ints) -> list[bool]:
        return [
            pair not in seen for pair in zip(left.tolist(), right.tolist(), strict=True)
        ]

    found = contest(
        frame,
        answers.only(unseen(answers.left, answers.right)),
        frame.clusters,
        challenger,
    )
    if (first := found.judge().verdict) != "undecided":
        return [first, first]
    cells = []
    for size, one, other in (
        (found.only_old, frame.clusters, challenger),
        (found.only_new, challenger, frame.clusters),
    ):
        left, right = draw_disagreements(frame, one, other, COMPARED_PER_SIDE, seed)
        true = together(auditor.entities, left, right)[unseen(left, right)]
        cells.append(Cell(size, len(true), int(true.sum()), 0))
    return [first, found.with_answers(*cells).judge().verdict]


def main() -> None:
    parser = arguments(__doc__, replays=200)
    parser.add_argument("--pairs", type=int, default=400)
    options = parser.parse_args()
    short = []
    for matched in chosen_sets(options):
        print(
            f"{matched.name}: {options.replays} audits of {options.pairs} pairs, the "
            f"first {GATE_REPLAYS} for the gate"
        )
        auditor = Auditor(matched)
        audits = [
            auditor.pair_answers(options.pairs, seed) for seed in range(options.replays)
        ]
        if not tuning_holds(matched, auditor, audits) & gate_holds(
            matched, auditor, audits[:GATE_REPLAYS]
        ):
            short.append(matched.name)
    sys.exit(f"Short on {', '.join(short)}" if short else 0)


if __name__ == "__main__":
    main()
