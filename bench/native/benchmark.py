"""Times implementations in interleaved rounds, like ../benchmark.ts, minus Python's overhead."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from time import perf_counter
from typing import Any

Call = Callable[[], object]
Row = dict[str, Any]

WARM_UP_SECONDS = 0.02
BATCH_SECONDS = 0.001
ROUND_SECONDS = 0.006
MIN_BATCHES = 3


@dataclass
class Implementation:
    run: Call
    # The same call with almost no work. Its time is subtracted as overhead.
    idle: Call
    # Whether the last run's result is right.
    check: Callable[[], bool] = lambda: True


def measure_min_time(call: Call, calls: int, seconds: float) -> float:
    times: list[float] = []
    end = perf_counter() + seconds
    while len(times) < MIN_BATCHES or perf_counter() < end:
        start = perf_counter()
        for _ in range(calls):
            call()
        times.append((perf_counter() - start) / calls)
    return min(times)


def run_benchmark(
    name: str, implementations: Mapping[str, Implementation], rounds: int, unit: float
) -> Row:
    """`unit` is the seconds in the table's unit."""
    row: Row = {"name": name, "samples": {}, "notes": []}
    runners = []
    for label, implementation in implementations.items():
        implementation.run()
        if not implementation.check():
            if label.startswith("isobit"):
                raise SystemExit(f"{name}: {label} gave a wrong result")
            row["notes"].append(f"{label} is left out of {name}: its result is wrong")
            continue
        overhead = measure_min_time(implementation.idle, 20, ROUND_SECONDS)
        calls = 1 + int(BATCH_SECONDS / measure_min_time(implementation.run, 1, WARM_UP_SECONDS))
        runners.append((implementation.run, calls, overhead, row["samples"].setdefault(label, [])))
    for _ in range(rounds):
        for run, calls, overhead, samples in runners:
            samples.append((measure_min_time(run, calls, ROUND_SECONDS) - overhead) / unit)
        runners.reverse()
    return row
