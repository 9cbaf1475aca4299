"""The suggestions of `report`."""

from tests.remedies.desk import Case
from tests.support.toy import toy_dataset


def record_a_blank_instruction(desk):
    toy_dataset("mixed", cameras=(), tasks=["wipe the table", "pour the water", "lift the cup", ""])


CASES = {
    "a port for a report that is written": Case("report {arm} --port 8000"),
    "problems and flags in a report": Case(
        "report mixed",
        before=[record_a_blank_instruction],
        page="mixed.html",
        about="select",
        fill={"IN": "mixed", "FLAG": "blank_instruction"},
    ),
}
NOT_RUN = {
    r"^Leave out --(out\.|port, and)": "a server runs until it is stopped; tests/reporting/test_server.py starts one"
}
