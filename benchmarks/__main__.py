"""`python -m benchmarks [GROUP ...]` prints Markdown tables, and fails if a benchmark fails."""

import os
import sys
import warnings

from benchmarks import jobs, latency, runner


def main() -> None:
    all_groups = [*jobs.GROUPS, *latency.GROUPS]
    selected_groups = sys.argv[1:] or all_groups
    for group in selected_groups:
        if group not in all_groups:
            sys.exit(f"Unknown group {group!r}. The groups are: {', '.join(all_groups)}.")
    warnings.simplefilter("ignore")  # several benchmarks stop at max_iter on purpose
    os.environ["EIGENLAB_NO_STAND_INS"] = "1"

    passed = []
    runner.print_header(runner.COLUMNS)
    for group in selected_groups:
        if group in jobs.GROUPS:
            for benchmark in jobs.GROUPS[group]():
                passed.append(runner.run_benchmark(benchmark))

    runner.print_header(latency.COLUMNS)
    for group in selected_groups:
        if group in latency.GROUPS:
            for row in latency.GROUPS[group]():
                runner.print_row(row)

    if not all(passed):
        sys.exit(f"{passed.count(False)} of {len(passed)} benchmarks failed.")


if __name__ == "__main__":
    main()
