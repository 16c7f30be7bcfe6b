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
from benchmarks.simulated_audits import Audit, Auditor, Moderator
from dedup_engine.labels import Labels
from dedup_engine.settings import DEFAULT_THRESHOLD
from dedup_engine.training import train
from evaluation.limits import THRESHOLDS
from evaluation.stats.curves import project
from evaluation.stats.disagreements import draw_disagreements
from evaluation.stats.frame import Bools, Ints, common_clusters, together
from evaluation.stats.gate import MARGIN, contest
from evaluation.stats.sampling import Sample, draw
from evaluation.stats.tallies import Answers, Clustered
from evaluation.stats.tuning import best_f1, for_precision

TARGETS = (0.8, 0.9, 0.95)
MOST_MISSED, EASY_TARGET, EASY_PRECISION, LEAST_CERTIFIED = 0.05, 0.9, 0.96, 0.8
TRAINING_LABELS, GATE_REPLAYS = 500, 40
WRONG_LABELS = (0, 0.1, 0.25, 0.5)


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


def trained_clusters(matched: Matched, wrong: float = 0) -> tuple[Ints, Sample]:
    """Of a model that learnt from a sample, in which this share was turned round."""
    sample = draw(matched.frame, TRAINING_LABELS, seed=-1)
    same = together(matched.entities, sample.left, sample.right)
    taught = same ^ (np.random.default_rng(0).random(len(same)) < wrong)
    model = train(matched.evidence, Labels(sample.left, sample.right, taught))
    return matched.clusters(model.score(matched.evidence)), sample


def gate_outcomes(
    matched: Matched, auditor: Auditor, audits: list[Audit], rate: float
) -> list[tuple[float, str, int]]:
    """For each replay: the real gain in F1, the verdict and the questions asked."""
    outcomes: list[tuple[float, str, int]] = []
    for wrong in WRONG_LABELS:
        challenger, learnt = trained_clusters(matched, wrong)
        gain = true_gain(auditor, challenger, learnt)
        verdicts, questions = zip(
            *(
                decide(auditor, audit, challenger, learnt, rate, seed)
                for seed, audit in enumerate(audits)
            ),
            strict=True,
        )
        print(
            f"  gate, {wrong:.0%} of the labels wrong (real F1 {gain:+.3f}): "
            f"{dict(Counter(verdicts))}, after {np.median(questions):.0f} questions",
            flush=True,
        )
        outcomes += zip([gain] * len(audits), verdicts, questions, strict=True)
    return outcomes


def true_gain(auditor: Auditor, challenger: Ints, learnt: Sample) -> float:
    """In F1 among candidates, with the pairs that it learnt from put right in both."""
    frame, entities = auditor.frame, auditor.entities
    is_true, scores = together(entities, learnt.left, learnt.right), []
    true = (
        frame.pairs_inside(entities).size
        * auditor.truth(challenger)["candidate_recall"]
    )
    for clusters in (frame.clusters, challenger):
        is_merged = together(clusters, learnt.left, learnt.right)
        merged = frame.pairs_inside(clusters).size + is_true.sum() - is_merged.sum()
        right = frame.pairs_inside(common_clusters(clusters, entities)).size
        scores.append(2 * (right + (is_true & ~is_merged).sum()) / (merged + true))
    return float(scores[1] - scores[0])


def decide(
    auditor: Auditor,
    audit: Audit,
    challenger: Ints,
    learnt: Sample,
    rate: float,
    seed: int,
) -> tuple[str, int]:
    frame, slips, answers = auditor.frame, audit.looks.hiding, audit.pairs
    count = len(frame.clusters)

    def unseen(left: Ints, right: Ints) -> Bools:
        return ~np.isin(left * count + right, learnt.left * count + learnt.right)

    found = contest(
        frame,
        answers.only(unseen(answers.left, answers.right)),
        *(frame.clusters, challenger, learnt.left, learnt.right),
    )
    drawn = draw_disagreements(frame, frame.clusters, challenger, seed)
    sides = Moderator(auditor.entities, rate, -seed % 2**32).rounds(
        [pairs[unseen(*pairs.T)] for pairs in drawn],
        [found.only_old, found.only_new],
        lambda so_far: found.next_round(so_far, slips),
    )
    asked = round(sum(side.asked for side in sides))
    return found.judge(sides, slips).verdict, asked


def gate_holds(outcomes: list[tuple[float, str, int]]) -> bool:
    bad = [verdict == "no worse" for gain, verdict, _ in outcomes if gain < -MARGIN]
    good = [(verdict, asked) for gain, verdict, asked in outcomes if gain > 0]
    verdicts, questions = zip(*good, strict=True)
    print(
        f"Models that lose over a point: {sum(bad)} of {len(bad)} let through.\n"
        f"Models that gain: {dict(Counter(verdicts))}, after "
        f"{np.median(questions):.0f} questions at the median and "
        f"{np.percentile(questions, 90):.0f} at the 90th percentile."
    )
    return max(sum(bad) / len(bad), verdicts.count("worse") / len(good)) <= MOST_MISSED


def main() -> None:
    parser = arguments(__doc__, replays=200)
    parser.add_argument("--pairs", type=int, default=400)
    parser.add_argument("--error-rate", type=float, default=0.02)
    options = parser.parse_args()
    short, outcomes, rate = [], [], options.error_rate
    for matched in chosen_sets(options):
        print(
            f"{matched.name}: {options.replays} audits of {options.pairs} pairs, the "
            f"first {GATE_REPLAYS} for the gate"
        )
        auditor = Auditor(matched.frame, matched.entities)
        audits = [
            auditor.audit(options.pairs, 0, seed, rate)
            for seed in range(options.replays)
        ]
        if not tuning_holds(matched, auditor, [audit.pairs for audit in audits]):
            short.append(matched.name)
        outcomes += gate_outcomes(matched, auditor, audits[:GATE_REPLAYS], rate)
    if not gate_holds(outcomes):
        short.append("the gate")
    sys.exit(f"Short on {', '.join(short)}" if short else 0)


if __name__ == "__main__":
    main()
