"""Kill a working engine again and again, then take its disk away, and count what went wrong."""

import argparse
import asyncio
import json
import secrets
import shutil
import signal
import sys
import tempfile
import time
from pathlib import Path

from tests.campaign.campaign import Campaign

_KEPT_IN = Path(__file__).parents[2] / ".cache/campaigns"


def main():
    parser = argparse.ArgumentParser("scripts/crash-campaign", description=__doc__)
    parser.add_argument("--kills", type=int, default=1000, metavar="N", help="by default 1000")
    parser.add_argument(
        "--seed", type=int, metavar="S", help="repeats the choices, though not the timing"
    )
    parser.add_argument("--json", action="store_true", help="print the report as JSON")
    options = parser.parse_args()
    if options.kills < 1:
        parser.error("--kills must be at least 1")
    seed = secrets.randbelow(10**6) if options.seed is None else options.seed

    # So that the engine is stopped then too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    _KEPT_IN.mkdir(parents=True, exist_ok=True)
    folder = Path(tempfile.mkdtemp(prefix=f"{seed}-", dir=_KEPT_IN))
    campaign, began = Campaign(folder, seed), time.monotonic()
    asyncio.run(campaign.run(options.kills))

    report = report_of(campaign, seed, time.monotonic() - began)
    print(json.dumps(report, indent=2) if options.json else in_words(report))
    if report["passed"]:
        shutil.rmtree(folder)
    return 0 if report["passed"] else 1


def report_of(campaign, seed, seconds):
    ledger = campaign.ledger
    return {
        "passed": not ledger.has_faults,
        "seed": seed,
        "kills": campaign.kills,
        "seconds": round(seconds),
        "counts": {kind: len(faults) for kind, faults in ledger.faults.items()},
        "done": {
            "acknowledged messages": len(ledger.messages),
            **dict(sorted(ledger.done.items())),
        },
        "in_flight": dict(sorted(ledger.in_flight.items())),
        "seen": dict(sorted(ledger.seen.items())),
        "faults": [text for faults in ledger.faults.values() for text in faults.values()],
        "kept_in": str(campaign.folder) if ledger.has_faults else None,
    }


def in_words(report):
    lines = [f"{report['kills']:,} kills in {report['seconds']:,} s, with seed {report['seed']}"]
    titles = {"done": "Done", "in_flight": "Kills that met", "seen": "Seen", "counts": "Faults"}
    for part, title in titles.items():
        lines += ["", title, *(f"{count:>8,}  {name}" for name, count in report[part].items())]
    verdict = f"FAILED. The data folder and the logs are in {report['kept_in']}"
    return "\n".join([*lines, "", *report["faults"], "Passed." if report["passed"] else verdict])


if __name__ == "__main__":
    sys.exit(main())
