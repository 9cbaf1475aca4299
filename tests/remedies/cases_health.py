"""The suggestions of the health checks."""

from pathlib import Path

from benchmarks import faults
from tests.health.test_health import plant
from tests.remedies.desk import Case


def planted(fault, episodes):
    return lambda desk: plant(Path("my recordings"), fault, episodes)


CASES = {
    "some unhealthy episodes": Case(
        "audit 'my recordings'", before=[planted(faults.zero_commands, [1])], about="--healthy", then="audit OUT1"
    ),
    "no healthy episode": Case(
        "audit 'my recordings'", before=[planted(faults.zero_commands, range(6))], about="report"
    ),
}
NOT_RUN = {r"^ OUT \(--healthy": "it is the pattern by which the report reads that remedy, and no message"}
