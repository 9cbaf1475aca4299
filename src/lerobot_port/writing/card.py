"""The dataset card: README.md, with the metadata block that the Hub reads."""

import re
from functools import cache
from importlib.resources import files
from pathlib import Path

import jinja2
import yaml
from markupsafe import Markup

from lerobot_port.dataset.reader import Dataset
from lerobot_port.files import Json, atomic
from lerobot_port.meaning.licences import LICENCES
from lerobot_port.meaning.rights import REVIEW_REQUIRED, Rights
from lerobot_port.video.codecs import MJPEG, MJPEG_LIMITS
from lerobot_port.writing import description
from lerobot_port.writing.edits import carry_edits

CARD = "README.md"
REPO_PLACEHOLDER = "OWNER/NAME"
"""It stands for the repository's id until `push` knows it."""

# Ids of the Hub's own list (huggingface.co/docs/hub/repositories-licenses). It refuses a card that names another.
_HUB_LICENCES = [licence.lower() for licence in LICENCES]
_MARKDOWN = re.compile(r"[\\`*\[\]|#!~$]|(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])|^[-+](?![0-9.])|:(?=//)")
_NUMBERING = re.compile(r"^([0-9]+)([.)])(?= |$)")


def keep_additions(card: Path, previous: Dataset, updated: Dataset) -> None:
    """Write the card of `updated` with the edits that its owner made to `card`, the card of `previous`.

    It reads only meta/ and receipts/ of either dataset, and may be called again.
    """
    if card.is_file():
        # Bytes of another encoding pass through as they are.
        edited = card.read_text("utf-8-sig", "surrogateescape")
        with atomic(updated.root / CARD) as draft:
            text = carry_edits(render_card(previous), edited, render_card(updated))
            draft.write_text(text, "utf-8", "surrogateescape")


def render_card(dataset: Dataset) -> str:
    """Return the card. A user's edits are found by comparing with this text, so its wording must stay stable."""
    meanings = description.meanings(dataset, dataset.stats)
    text = _template().render(dataset=dataset, describe=description, meanings=meanings, repo_id=REPO_PLACEHOLDER)
    return f"{front_matter(dataset.rights, pretty_name=_one_line(description.title(dataset)))}\n\n{text}"


def front_matter(rights: Rights, **first: str) -> str:
    """Return the metadata block that begins a card, with the keys in `first` at its top."""
    metadata = {
        **first,
        **licence_metadata(rights),
        "task_categories": ["robotics"],
        "tags": ["LeRobot", "lerobot-port"],
        "configs": [{"config_name": "default", "data_files": "data/*/*.parquet"}],
    }
    return f"---\n{yaml.safe_dump(metadata, sort_keys=False, allow_unicode=True)}---"


def licence_metadata(rights: Rights) -> Json:
    """Return the card's licence keys. They name a permissive licence only if it covers all the data."""
    named = [licence.lower() for licence in rights.licences if licence != REVIEW_REQUIRED]
    complete = REVIEW_REQUIRED not in rights.licences
    if not (complete or rights.restricted):
        return {"license": "unknown"}
    if complete and all(licence in _HUB_LICENCES for licence in named):
        return {"license": named[0] if len(named) == 1 else named}
    # The link must be a URL or a LICENSE file, and the authors' page is where the terms are stated.
    unlisted = {*named} - {*_HUB_LICENCES}
    pages = [record.url for record in rights.records if record.url and record.licence.lower() in unlisted]
    return {"license": "other", "license_name": "-and-".join(named), **({"license_link": pages[0]} if pages else {})}


def plain(value: object) -> str:
    """Return a value as Markdown that shows it literally, on one line, also in a table's cell."""
    text = _MARKDOWN.sub(r"\\\g<0>", _one_line(description.in_words(value)))
    text = _NUMBERING.sub(r"\1\\\2", text)
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _one_line(text: str) -> str:
    return " ".join("".join(letter if letter.isprintable() else " " for letter in text).split())


def _link(url: str) -> str:
    return Markup(f"<{url}>") if re.fullmatch(r"https?://[^\s<>]+", url) else url


@cache
def _template() -> jinja2.Template:
    # Every value is escaped on its way out, so no text of a dataset can become markup.
    environment = jinja2.Environment(
        finalize=lambda value: value if isinstance(value, Markup) else plain(value),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals.update(mjpeg=MJPEG, mjpeg_limits=MJPEG_LIMITS)
    environment.filters |= {"link": _link, "thousands": "{:,}".format}
    return environment.from_string((files("lerobot_port.cards") / "dataset_card.md.jinja").read_text("utf-8"))
