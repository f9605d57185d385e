"""What the timings share. A run ends with its tables: each job beside its fastest peer, or beside its floor."""

import subprocess
import sys
from collections import defaultdict

import pytest

from benchmarks.footage import DATA

OSMO = [sys.executable, "-m", "osmo_fast"]
_PEAK_MEMORY = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, capture_output=True); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)
_TABLES = defaultdict(list)


@pytest.fixture
def measure(benchmark):
    def measure(group, job, per=1, rounds=5):
        benchmark.group, benchmark.extra_info["per"] = group, per
        return benchmark.pedantic(job, rounds=rounds, warmup_rounds=int(rounds > 1))

    return measure


def record(header, *cells):
    """Add a row to one of the further tables."""
    _TABLES[header].append(" | ".join(f"{cell:,.1f}" if isinstance(cell, float) else str(cell) for cell in cells))


def data(path):
    if not (DATA / path).exists():
        pytest.skip(f"OSMO_DATA has no {path}")
    return DATA / path


def process(*command):
    """Return a job that runs a command."""
    return lambda: subprocess.run(list(map(str, command)), check=True, capture_output=True)


def record_memory(name, *command):
    record("Process | Peak MB", name, round(int(process(sys.executable, "-c", _PEAK_MEMORY, *command)().stdout) / 1000))


def _time(seconds):
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{scale * seconds:.3g} {unit}"


def pytest_terminal_summary(terminalreporter, config):
    """A rival whose name ends in "alone" is a floor: the part of the job that nothing can avoid."""
    groups = defaultdict(dict)
    for result in config._benchmarksession.benchmarks:
        if result.stats.data:
            who = (result.params or {}).get("who", "osmo_fast")
            groups[result.group][who] = result.stats.min / result.extra_info["per"]
    for group, times in groups.items():
        ours, rival = times.pop("osmo_fast", float("nan")), min(times, key=times.get, default=None)
        if rival is None:
            record("Job | osmo_fast", group, _time(ours))
        elif rival.endswith("alone"):
            record(
                "Job | osmo_fast | Floor | Times the floor",
                group,
                _time(ours),
                f"{_time(times[rival])}, {rival}",
                f"{ours / times[rival]:.2f}",
            )
        else:
            record(
                "Job | osmo_fast | Fastest peer | Times as fast",
                group,
                _time(ours),
                f"{_time(times[rival])}, {rival}",
                f"{times[rival] / ours:.2f}",
            )
    for header, rows in _TABLES.items():
        lines = f"| {header} |", "|---" * (header.count("|") + 1) + "|", *(f"| {row} |" for row in rows)
        terminalreporter.write_line("\n" + "\n".join(lines))
