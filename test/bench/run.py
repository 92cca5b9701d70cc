"""The benchmark: TPC-H lineitem through the extension and its peers, with answers checked and targets judged.

Prints Markdown. The first run makes the data, which takes a few minutes and about 2 GB. The exit status is 1 if a
contestant fails or answers differ. To add rows, add a module rows_<topic>.py with a function `rows(data)`.
"""

import argparse
import importlib
import sys
import time
from contextlib import closing
from fnmatch import fnmatch
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "ext" / "python"))

from bench import chart, instructions
from bench.data import Data
from bench.harness import OURS, Bench, Row
from bench.readers import WARM
from bench.report import Outcome, markdown
from support import ROOT

_ROUNDS = 3
_SECONDS_FOR_ROUNDS = 20

# The rows under "Results" in docs/performance.md.
HEADLINE = (
    "sum-append",
    "five-append",
    "q6",
    "part",
    "summary-*",
    "tpch-*",
    "key-*",
    "arrow-*",
    "load-append",
    "load-keyed",
    "compact",
    "plan",
    "growth-*",
    "zstd-*",
)
# Rows that are many and alike.
_FAMILIES = (
    "tpch-[0-9]*",
    "tpch-fast-[0-9]*",
    "awkward-*",
    *(
        f"summary-{shape}-*-{table}"
        for shape in ("few", "distinct", "many", "top", "like")
        for table in ("append", "keyed")
    ),
)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("rows", nargs="*", metavar="ROW", help="names or patterns such as 'join-*'; all by default")
    parser.add_argument("--list", action="store_true", help="print the rows' names and stop")
    parser.add_argument("--headline", action="store_true", help="run the rows that the main targets are about")
    parser.add_argument("--chart", type=Path, metavar="FILE", help="also draw the results, as SVG")
    parser.add_argument("--data", type=Path, default=ROOT / "build" / "bench", help="where the data is kept")
    parser.add_argument("--scale", type=float, default=1, help="TPC-H scale factor; the targets are for 1")
    parser.add_argument("--repeats", type=int, default=5, help="the most runs of each contestant in a round")
    parser.add_argument(
        "--earlier", type=Path, metavar="FILE", help="another paimon.so, to run the plain SQL of the rows 'awkward-*'"
    )
    peers = parser.add_mutually_exclusive_group()
    peers.add_argument("--quick", action="store_true", help="run only the peers that a target names")
    peers.add_argument("--only-ours", action="store_true", help="run no peers, as when profiling")
    peers.add_argument("--instructions", action="store_true", help="count instructions on small data instead")
    parser.add_argument("--strict", action="store_true", help="a missed target also gives exit status 1")
    return parser.parse_args()


def all_rows(data: Data) -> list[Row]:
    # Scans lead, as the report's headline.
    modules = sorted(
        (path.stem for path in Path(__file__).parent.glob("rows_*.py")), key=lambda m: (m != "rows_scans", m)
    )
    return [row for module in modules for row in importlib.import_module(f"bench.{module}").rows(data)]


def chosen_contestants(row: Row, arguments: argparse.Namespace) -> list[str]:
    wanted = {OURS, WARM}
    if arguments.quick:
        wanted |= {name for target in row.targets for name in target.needs} or set(row.contestants)
    return [name for name in row.contestants if name in wanted or not (arguments.quick or arguments.only_ours)]


def measure(bench: Bench, row: Row, contestants: list[str]) -> Outcome:
    """The contestants take turns, and in a short row several, so that a slow spell of the machine hits all alike."""
    outcome = Outcome(row)
    start = time.perf_counter()
    for _ in range(min(_ROUNDS, bench.repeats)):
        for name in contestants:
            try:
                sample = row.contestants[name](bench)
                outcome.samples[name] = min(outcome.samples.get(name, sample), sample, key=lambda each: each.figure)
            except Exception as error:  # One contestant's failure should not cost the whole run.
                outcome.failures[name] = f"{type(error).__name__}: {error}"
        if outcome.failures or time.perf_counter() - start > _SECONDS_FOR_ROUNDS:
            break
    for name in contestants:
        print(f"{row.name}: {name}: {outcome.cell(name)}", file=sys.stderr)
    return outcome


def charted(outcomes: list[Outcome]) -> list[Outcome]:
    """Of each family only the row that fares worst, and no growth, where the peer is ourselves."""
    hidden = set()
    for family in _FAMILIES:
        rows = [outcome for outcome in outcomes if fnmatch(outcome.row.name, family)]
        speeds = [(v.comparison.speed, outcome.row.name) for outcome in rows for v in outcome.verdicts if v.comparison]
        hidden |= {name for _, name in sorted(speeds)[1:]}
    return [each for each in outcomes if each.row.name not in hidden and not each.row.name.startswith("growth-")]


def main() -> int:
    arguments = parse_arguments()
    if arguments.instructions:
        with closing(Data(arguments.data, instructions.SCALE)) as data:
            print(instructions.markdown(data))
        return 0
    with closing(Data(arguments.data, arguments.scale)) as data:
        patterns = [*arguments.rows, *(HEADLINE if arguments.headline else ())] or ["*"]
        rows = [row for row in all_rows(data) if any(fnmatch(row.name, pattern) for pattern in patterns)]
        if not rows:
            sys.exit("no row has such a name; --list prints them")
        if arguments.list:
            print("\n".join(f"{row.name:36}{row.title}" for row in rows))
            return 0
        bench = Bench(data, arguments.repeats, arguments.earlier)
        outcomes = [measure(bench, row, chosen_contestants(row, arguments)) for row in rows]
    print(markdown(outcomes, arguments.scale, arguments.repeats))
    if arguments.chart:
        arguments.chart.write_text(chart.svg(charted(outcomes)))
    missed = any(not verdict.met for outcome in outcomes for verdict in outcome.verdicts)
    return int(any(outcome.problems for outcome in outcomes) or (arguments.strict and missed))


if __name__ == "__main__":
    sys.exit(main())
