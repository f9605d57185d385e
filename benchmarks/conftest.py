"""What the timings share. A run ends with each group's ratio: the fastest peer's best time over osmo_fast's."""

from collections import defaultdict

import pytest

from benchmarks.footage import DATA


@pytest.fixture
def measure(benchmark):
    def measure(group, job, per=1, rounds=5):
        benchmark.group, benchmark.extra_info["per"] = group, per
        return benchmark.pedantic(job, rounds=rounds, warmup_rounds=1)

    return measure


def data(path):
    if not (DATA / path).exists():
        pytest.skip(f"OSMO_DATA has no {path}")
    return DATA / path


def pytest_terminal_summary(terminalreporter, config):
    groups = defaultdict(dict)
    for result in config._benchmarksession.benchmarks:
        if result.stats.data:
            groups[result.group][(result.params or {}).get("who", "osmo_fast")] = (
                result.stats.min / result.extra_info["per"]
            )
    terminalreporter.write_line("| Job | osmo_fast, µs | Fastest peer, µs | Ratio |\n|---|---|---|---|")
    for group, times in groups.items():
        ours, peer = times.pop("osmo_fast", float("nan")), min(times, key=times.get, default=None)
        against = f"{1e6 * times[peer]:,.1f} ({peer}) | {times[peer] / ours:.2f}" if peer else " | "
        terminalreporter.write_line(f"| {group} | {1e6 * ours:,.1f} | {against} |")
