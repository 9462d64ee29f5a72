"""Run benchmarks, each beside its baseline, and print the ratios. Use an otherwise idle machine."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path

from tests.bench.figures import Figure

FOLDER = Path(__file__).parent
NAMES = sorted(path.stem.removeprefix("bench_") for path in FOLDER.glob("bench_*.py"))
# These take many minutes each, so they run only when asked for.
LONG = {"growth", "hosts", "soak", "window_growth"}


def read_arguments():
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(NAMES)}")
    parser.add_argument("--all", action="store_true", help=f"also {', '.join(sorted(LONG))}")
    parser.add_argument("--json", action="store_true", help="print one JSON document")
    parser.add_argument("--tenth", action="store_true", help="a quick trial on a tenth of the data")
    arguments = parser.parse_args()
    if unknown := sorted(set(arguments.names) - set(NAMES)):
        parser.error(f"no benchmark is named {unknown[0]}. Choose from {', '.join(NAMES)}.")
    usual = [name for name in NAMES if arguments.all or name not in LONG]
    arguments.names = arguments.names or usual
    return arguments


def measure(names, tenth):
    """Returns the figures, and whether every benchmark ran to its end."""
    with tempfile.NamedTemporaryFile("r") as figures:
        variables = {
            "TREADLE_BENCH_FIGURES": figures.name,
            "TREADLE_BENCH_DIVISOR": "10" if tenth else "1",
        }
        files = [FOLDER / f"bench_{name}.py" for name in names]
        options = ["--quiet", "--capture=no", "--timeout=0", "--tb=short"]
        ran = subprocess.run(
            [sys.executable, "-m", "pytest", *options, *files],
            env=os.environ | variables,
            stdout=sys.stderr,
        )
        return [Figure(**json.loads(line)) for line in figures], ran.returncode == 0


def amount(number, unit):
    digits = 0 if abs(number) >= 100 else 1 if abs(number) >= 1 else 2
    return f"{number:,.{digits}f} {unit}".strip()


def print_table(figures):
    print("| Measure | Value | Baseline | Ratio | Target | Met |\n|---|---|---|---|---|---|")
    for figure in figures:
        has_baseline = figure.baseline is not None
        cells = (
            figure.name,
            amount(figure.value, figure.unit),
            f"{amount(figure.baseline, figure.unit)}, {figure.baseline_name}"
            if has_baseline
            else "",
            "" if figure.ratio is None else f"{figure.ratio:.2f}",
            f"{amount(figure.target, figure.unit)}, {figure.rule}",
            "yes" if figure.met else "NO",
        )
        print(f"| {' | '.join(cells)} |")


def main():
    arguments = read_arguments()
    figures, whole = measure(arguments.names, arguments.tenth)
    if arguments.json:
        items = [asdict(each) | {"ratio": each.ratio, "met": each.met} for each in figures]
        print(json.dumps({"items": items, "full_size": not arguments.tenth}, indent=2))
    else:
        print_table(figures)
    # A miss is a result. Only a benchmark that broke is a failure.
    return 0 if whole else 1


if __name__ == "__main__":
    sys.exit(main())
