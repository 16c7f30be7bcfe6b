"""Do the audit's intervals hold the truth when its one moderator errs?

Replays audits of the matcher's output on data with known entities.

    uv run python -m benchmarks.audit_coverage DATA [SET ...]

For each slip rate it prints how often each interval held the truth, its mean width, the
estimate's bias, and the second looks as a share of the audit's own verdicts. It exits
with 1 if any interval holds too seldom.
"""

import sys
from collections import defaultdict
from dataclasses import astuple

import numpy as np

from benchmarks.matched_sets import arguments, chosen_sets
from benchmarks.simulated_audits import Auditor
from evaluation.stats.end_to_end import measure
from evaluation.stats.frame import Floats

LEAST_COVERAGE = 0.93


def replay(
    auditor: Auditor, replays: int, *design: int, rate: float, again: bool
) -> tuple[dict[str, Floats], float]:
    """Coverage, width and bias by figure, and the share of extra labels.

    An audit that gives no figure, where others do, counts as not holding the truth.
    """
    pairs, records = design
    truths = auditor.truth(auditor.frame.clusters) | {"slip_rate": rate}
    found, extra = defaultdict(list), []
    for seed in range(replays):
        audit = auditor.audit(pairs, records, seed, rate, again)
        for name, figure in vars(measure(audit.pairs, audit.records)).items():
            if figure:
                found[name].append(astuple(figure)[:3])
        low, estimate, high = audit.looks.rate.range
        found["slip_rate"].append((estimate, low, high))
        extra.append(audit.second_looks / audit.first_looks)
    results = {}
    for name, figures in found.items():
        truth, (middle, low, high) = truths[name], np.array(figures).T
        held = np.sum((low - 1e-9 <= truth) & (truth <= high + 1e-9)) / replays
        results[name] = np.array([held, np.mean(high - low), middle.mean() - truth])
    return results, float(np.mean(extra))


def main() -> None:
    parser = arguments(__doc__, replays=400)
    parser.add_argument("--pairs", type=int, default=400)
    parser.add_argument("--records", type=int, default=200)
    parser.add_argument("--error-rate", type=float, nargs="+", default=[0, 0.02, 0.05])
    parser.add_argument(
        "--first-looks", action="store_true", help="leave the second looks unanswered"
    )
    options = parser.parse_args()
    by_rate: dict[float, dict[str, list[object]]] = defaultdict(
        lambda: defaultdict(list)
    )
    extras, short = defaultdict(list), []
    for matched in chosen_sets(options):
        auditor = Auditor(matched.frame, matched.entities)
        for rate in options.error_rate:
            results, extra = replay(
                auditor,
                *(options.replays, options.pairs, options.records),
                rate=rate,
                again=not options.first_looks,
            )
            print(f"{matched.name}, {rate:.0%} slips: {extra:.1%} more labels")
            extras[rate].append(extra)
            for name, (held, width, bias) in results.items():
                print(
                    f"  {name:24} held {held:6.1%} width {width:.3f} bias {bias:+.3f}",
                    flush=True,
                )
                by_rate[rate][name].append((held, width, abs(bias)))
                if held < LEAST_COVERAGE:
                    short.append(f"{matched.name} ({name}, {rate:.0%})")
    for rate, figures in by_rate.items():
        least, middle, most = np.percentile(extras[rate], [0, 50, 100])
        print(f"All, {rate:.0%} slips: {middle:.0%} more ({least:.0%} to {most:.0%})")
        for name, rows in figures.items():
            held, width, bias = np.array(rows).T
            print(
                f"  {name:24} held at least {held.min():6.1%}  median width "
                f"{np.median(width):.3f}  largest bias {bias.max():.3f}"
            )
    sys.exit(f"Short on {', '.join(short)}" if short else 0)


if __name__ == "__main__":
    main()
