"""The suggestions of `report`."""

from tests.remedies.desk import Case

CASES = {"a port for a report that is written": Case("report {arm} --port 8000")}
NOT_RUN = {
    r"^Leave out --(out\.|port, and)": "a server runs until it is stopped; tests/reporting/test_server.py starts one"
}
