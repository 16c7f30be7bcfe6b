"""Do the audit's intervals hold the truth?

Replays audits of the matcher's output on data with known entities.

    uv run python -m benchmarks.audit_coverage DATA [SET ...]

Exits with 1 if, with faultless moderators, an interval holds the truth too seldom or
precision's is too wide.
"""

import sys
from dataclasses import astuple

import numpy as np

from benchmarks.matched_sets import arguments, chosen_sets
from benchmarks.simulated_audits import Auditor, Team
from evaluation.stats.end_to_end import Figures, measure
from evaluation.stats.frame import Floats

LEAST_COVERAGE, MOST_WILSON_RATIO = 0.93, 1.5
MAIN_FIGURES = ("precision", "recall_among_candidates", "recall")


def print_coverage(
    truths: dict[str, float], audits: list[Figures], names: list[str]
) -> bool:
    """A line for each figure. Says whether the main ones hold."""
    holds = True
    for name in names:
        measured = [
            astuple(figure) for audit in audits if (figure := getattr(audit, name))
        ]
        if not measured:
            continue
        truth, (middle, low, high, labels) = truths[name], np.array(measured).T
        held, width = (
            np.sum((low - 1e-9 <= truth) & (truth <= high + 1e-9)) / len(audits),
            np.mean(high - low),
        )
        line = (
            f"    {name:24} truth {truth:.3f}  held {held:6.1%}  width {width:.3f}  "
            f"bias {middle.mean() - truth:+.3f}"
        )
        holds &= held >= LEAST_COVERAGE or name not in MAIN_FIGURES
        if name == "precision":
            ratio = width / wilson_width(middle, labels).mean()
            line += f"  {ratio:.2f} x Wilson's width"
            holds &= ratio <= MOST_WILSON_RATIO
        print(
            line
            + (
                f"  (measured in {len(measured)})"
                if len(measured) < len(audits)
                else ""
            ),
            flush=True,
        )
    return holds


def wilson_width(share: Floats, labels: Floats, z: float = 1.96) -> Floats:
    return 2 * z * np.sqrt(labels * share * (1 - share) + z**2 / 4) / (labels + z**2)


def main() -> None:
    parser = arguments(__doc__, replays=1000)
    parser.add_argument("--pairs", type=int, default=400)
    parser.add_argument("--records", type=int, default=200)
    parser.add_argument(
        "--error-rate",
        type=float,
        default=0.02,
        help="the share of verdicts that are wrong, or 0",
    )
    options = parser.parse_args()
    teams = {"no errors": Team()}
    if rate := options.error_rate:
        teams |= {
            f"{rate:.0%} errors": Team(rate),
            f"{rate:.0%} errors, second look": Team(rate, second_look=True),
        }
    short = []
    for matched in chosen_sets(options):
        auditor = Auditor(matched)
        truths = auditor.truth(matched.frame.clusters)
        print(
            f"{matched.name}: {options.replays} audits of {options.pairs} pairs and "
            f"{options.records} records"
        )
        for title, team in teams.items():
            print(f"  {title}")
            audits = [
                measure(
                    auditor.pair_answers(options.pairs, seed, team),
                    auditor.record_answers(options.records, seed, team),
                )
                for seed in range(options.replays)
            ]
            holds = print_coverage(
                truths, audits, list(MAIN_FIGURES if team.error_rate else truths)
            )
            if not holds and not team.error_rate:
                short.append(matched.name)
    sys.exit(f"Short on {', '.join(short)}" if short else 0)


if __name__ == "__main__":
    main()
