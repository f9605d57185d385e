"""Ends a benchmark run with each group's ratio: the fastest peer's best time over osmo_fast's."""

from collections import defaultdict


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
        against = f"{1e6 * times[peer]:,.1f} ({peer}) | {times[peer] / ours:.1f}" if peer else " | "
        terminalreporter.write_line(f"| {group} | {1e6 * ours:,.1f} | {against} |")
