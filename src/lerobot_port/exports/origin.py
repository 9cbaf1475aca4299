"""An exported dataset's card, with the card and receipts of the dataset that it was made from."""

import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from lerobot_port import names
from lerobot_port.dataset.described import DescribedDataset
from lerobot_port.dataset.reader import Dataset
from lerobot_port.documents import from_json
from lerobot_port.files import write_text
from lerobot_port.meaning.rights import Rights
from lerobot_port.version import __version__
from lerobot_port.writing.card import CARD, front_matter, plain, render_card
from lerobot_port.writing.receipts import cleaned_receipts

RECEIPT = "receipts/export_receipt.json"
_ORIGIN = "receipts/origin"


def write_origin(source: Dataset, folder: Path, title: str, receipt: Mapping[str, Any]) -> None:
    rights = from_json(receipt["rights"], Rights, RECEIPT)  # These have been cleaned for publishing.
    lines = [
        front_matter(rights),
        f"# {title} export",
        f"{receipt['episodes']:,} episodes, exported by lerobot-port {__version__}.",
        *map(plain, receipt["notes"]),
        f"Licence: {plain(rights.licence)}. `{RECEIPT}` has the rights and meanings in full, and the lineage.",
    ]
    if rights.forbids_sharing:
        lines.append("**Do not share this dataset.** Its licence allows no sharing of adaptations.")
    lines += [f"Cite: {plain(record.citation)}" for record in rights.records if record.release and record.is_release]
    if source.has_receipt():
        stored = source.base if isinstance(source, DescribedDataset) else source
        lines.append(f"[The original's card]({_ORIGIN}/{CARD}) gives the credit, and what was changed before.")
        write_text(folder / _ORIGIN / CARD, render_card(stored))
        listed = [name for name in stored.manifest.files if Path(name).parent == Path("receipts")]
        for name in (*listed, names.receipt("dataset_manifest")):
            with (stored.location / name).open() as original, (folder / _ORIGIN / Path(name).name).open("wb") as copy:
                shutil.copyfileobj(original, copy)
        for name, text in cleaned_receipts(stored).items():
            write_text(folder / _ORIGIN / Path(name).name, text)
    write_text(folder / CARD, "\n\n".join(lines) + "\n")
