"""Draw findings at random from JSON reports of `review-agent --all`, and print them to be read and labelled."""

from __future__ import annotations

import argparse
import json
import random
from collections.abc import Iterator
from pathlib import Path


def described(project: str, finding: dict) -> Iterator[str]:
    yield f"{project} {finding['path']}:{finding['line']} {finding['severity']}[{finding['rule']}]"
    yield f"  {finding['message']}"
    yield f"  advice: {finding['advice']}"
    for step in finding["trace"]:
        yield f"  > {step['path']}:{step['line']} {step['note']}: {step['code'].strip()[:120]}"
    excerpt = finding["excerpt"] or {"first_line": 0, "lines": []}
    for number, line in enumerate(excerpt["lines"], excerpt["first_line"]):
        yield f"  {number:5} {line[:140]}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("category", choices=["security", "performance"])
    parser.add_argument("reports", nargs="+", type=Path, help="one for each project, named after it")
    parser.add_argument("--count", type=int, default=50)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    pool = [
        (report.stem, finding)
        for report in sorted(options.reports)
        for finding in json.loads(report.read_text(encoding="utf-8"))["findings"]
        if finding["category"] == options.category
    ]
    drawn = sorted(random.Random(options.seed).sample(range(len(pool)), min(options.count, len(pool))))
    print(f"{len(drawn)} of {len(pool)} {options.category} findings")
    for number, index in enumerate(drawn, 1):
        print(f"\n{number}.", "\n".join(described(*pool[index])))


if __name__ == "__main__":
    main()
