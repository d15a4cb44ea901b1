"""Time eigenlab and its peers alternately, compare their results, and print a table row."""

import ctypes
import gc
import math
import re
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

Function = Callable[[], Any]

EIGENLAB = "eigenlab"
COLUMNS = {  # each heading's Markdown alignment
    "benchmark": ":--",
    EIGENLAB: "--:",
    "fastest peer": ":--",
    "speedup": "--:",
    "min. speedup": "--:",
    "peak MB, eigenlab / peer": "--:",
    "results agree": ":--",
    "other peers": ":--",
}

MAX_ROUNDS = 5
SLOW_CALL_SECONDS = 1
SLOW_CALL_ROUNDS = 3
SINGLE_CALL_SECONDS = 8  # a call that takes this long is not repeated
FAST_CALL_SECONDS = 0.02
FAST_CALLS_PER_ROUND = 9
COOLDOWN_SECONDS = 0.1  # lets the previous library's idle threads stop spinning


class Benchmark(NamedTuple):
    """One job, as eigenlab and as each peer library runs it."""

    name: str
    min_speedup: float  # over the fastest peer
    function: Function
    peers: dict[str, Function]
    results_agree: Callable[[Any, Any], bool]  # takes eigenlab's result, then the fastest peer's
    unranked_peers: tuple[str, ...] = ()  # timed and printed, but never counted as the fastest


class Profile(NamedTuple):
    """The measurements of one call."""

    result: Any
    seconds: float
    peak_megabytes: float  # added to this process; NaN except on Linux


def run_benchmark(benchmark: Benchmark) -> bool:
    """Print the benchmark's row. Return whether the results agree and `min_speedup` is met."""
    benchmark.function()  # excludes JIT compilation from the measurements
    functions = {EIGENLAB: benchmark.function} | benchmark.peers
    profiles = {name: profile_call(function) for name, function in functions.items()}
    seconds = measure_median_seconds(functions, profiles)

    speedups = {name: seconds[name] / seconds[EIGENLAB] for name in benchmark.peers}
    ranked_peers = [name for name in benchmark.peers if name not in benchmark.unranked_peers]
    fastest_peer = min(ranked_peers, key=seconds.get)
    speedup = speedups.pop(fastest_peer)
    is_fast_enough = speedup >= benchmark.min_speedup
    profile = profiles[EIGENLAB]
    peer_profile = profiles[fastest_peer]
    results_agree = bool(benchmark.results_agree(profile.result, peer_profile.result))
    print_row(
        [
            benchmark.name,
            format_duration(seconds[EIGENLAB]),
            f"{fastest_peer} {format_duration(seconds[fastest_peer])}",
            f"**{speedup:.1f}×**" + ("" if is_fast_enough else " MISSED"),
            f"{benchmark.min_speedup:g}×",
            f"{profile.peak_megabytes:.0f} / {peer_profile.peak_megabytes:.0f}",
            "yes" if results_agree else "NO",
            ", ".join(f"{name} {value:.1f}×" for name, value in speedups.items()),
        ]
    )
    return results_agree and is_fast_enough


def measure_median_seconds(
    functions: dict[str, Function], profiles: dict[str, Profile]
) -> dict[str, float]:
    """Time the functions in alternation, so that a change in the host's load affects them all."""
    samples = {name: [] for name in functions}
    for round_index in range(MAX_ROUNDS):
        for name, function in functions.items():
            first_seconds = profiles[name].seconds
            if round_index >= choose_round_count(first_seconds):
                continue
            time.sleep(COOLDOWN_SECONDS)
            call_count = FAST_CALLS_PER_ROUND if first_seconds < FAST_CALL_SECONDS else 1
            samples[name] += [time_call(function) for _ in range(call_count)]
    return {name: median(samples[name] or [profiles[name].seconds]) for name in functions}


def choose_round_count(seconds: float) -> int:
    """Return the number of timing rounds for a function whose first call took `seconds`."""
    if seconds >= SINGLE_CALL_SECONDS:
        return 0
    if seconds >= SLOW_CALL_SECONDS:
        return SLOW_CALL_ROUNDS
    return MAX_ROUNDS


def time_call(function: Function) -> float:
    """Return the wall-clock seconds of one call."""
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


def profile_call(function: Function) -> Profile:
    """Call `function` once, and measure its time and its peak memory."""
    reset_peak_memory()
    initial_megabytes = read_memory_megabytes("VmRSS")
    start = time.perf_counter()
    result = function()
    seconds = time.perf_counter() - start
    return Profile(result, seconds, read_memory_megabytes("VmHWM") - initial_megabytes)


def reset_peak_memory() -> None:
    """On Linux, release unused memory and reset the peak resident size to the current one."""
    if sys.platform == "linux":
        gc.collect()
        ctypes.CDLL(None).malloc_trim(0)
        Path("/proc/self/clear_refs").write_text("5")


def read_memory_megabytes(field: str) -> float:
    """Return the current ("VmRSS") or peak ("VmHWM") resident size; NaN except on Linux."""
    if sys.platform != "linux":
        return math.nan
    status = Path("/proc/self/status").read_text()
    kilobytes = int(re.search(rf"{field}:\s*(\d+)", status)[1])
    return kilobytes / 1000


def format_duration(seconds: float) -> str:
    """Format with three significant digits, in milliseconds if that is below 1000 ms."""
    if round(seconds, 3) >= 1:
        return f"{seconds:.3g} s"
    return f"{1000 * seconds:.3g} ms"


def print_header(columns: dict[str, str]) -> None:
    """Start a Markdown table; `columns` maps each heading to its alignment."""
    print()
    print_row(columns.keys())
    print_row(columns.values())


def print_row(cells: Iterable[str]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)
