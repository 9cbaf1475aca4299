"""A dataset that lerobot-port wrote, read as a source: LeRobot's tools may have edited it, and dropped its receipts.

It keeps its `semantics`, columns, failures and restrictions. The action and state that it came with become
`source.previous.*`.
"""

from dataclasses import replace

from lerobot_port import names
from lerobot_port.dataset.reader import Dataset
from lerobot_port.source import Field

_PREVIOUS = {key: f"source.previous.{key}" for key in (names.ACTION, names.STATE)}


def is_ours(dataset: Dataset) -> bool:
    described = any(dataset.semantics(key).parts for key in _PREVIOUS)
    return has_outcomes(dataset) or (described and names.SOURCE_ID in dataset.features)


def has_outcomes(dataset: Dataset) -> bool:
    return dataset.semantics(names.OUTCOME).others.get("codes") == names.OUTCOME_CODES


def without_copies(dataset: Dataset, fields: dict[str, Field]) -> dict[str, Field]:
    """Leave out the columns that a conversion writes again as they were, so that round trips add none.

    `respace` needs the action and state as they came. Each has one place, which the next round trip uses again.
    """
    again = {"timestamp", names.SOURCE_ID, *[names.OUTCOME] * has_outcomes(dataset)}
    again |= {copy for key, copy in _PREVIOUS.items() if key in fields}
    return {
        key: replace(field, column=_PREVIOUS[key]) if key in _PREVIOUS else field
        for key, field in fields.items()
        if key not in again
    }
