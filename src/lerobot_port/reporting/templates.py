"""The templates of page/, with the style and the scripts that a page carries inside it."""

import base64
import hashlib
import re
from collections import Counter
from functools import partial
from importlib.resources import files

import jinja2
import msgspec
from markupsafe import Markup

from lerobot_port import names
from lerobot_port.audits import gates
from lerobot_port.health.checks import CHECKS
from lerobot_port.redaction import publishable
from lerobot_port.reporting import wording
from lerobot_port.version import __version__
from lerobot_port.writing import description

_STYLES = ("base", "player", "sections")
_SCRIPTS = ("dom", "address", "catalogue", "table", "plots", "cameras", "player", "main")
_MAX_DETAIL = 1000


def template(name: str) -> jinja2.Template:
    script = _joined(_SCRIPTS, "js")
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "page"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "words": lambda value: "" if value is msgspec.UNSET else description.in_words(value),
        "tally": Counter,
        "publishable": partial(publishable, key="note"),
        "thousands": "{:,}".format,
        "counted": lambda count, noun: f"{count:,} {noun}{'' if count == 1 else 's'}",
        "brief": lambda text: text if len(text) <= _MAX_DETAIL else f"{text[:_MAX_DETAIL]}…",
        # Without "<", no text can end the script element that holds it.
        "inert_json": lambda value: Markup(msgspec.json.encode(value).decode().replace("<", "\\u003c")),
    }
    environment.tests["url"] = lambda text: bool(re.fullmatch(r"https?://\S+", text))
    environment.globals.update(
        describe=description,
        wording=wording,
        audits=gates,
        health_checks=CHECKS,
        version=__version__,
        style=Markup(_joined(_STYLES, "css")),
        script=Markup(script),
        # The page's policy lets this script run and no other, and lets nothing be fetched but from its own server.
        script_sha256=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        camera_prefix=names.CAMERA_PREFIX,
        served=False,
    )
    return environment.get_template(f"{name}.html.jinja")


def _joined(stems: tuple[str, ...], suffix: str) -> str:
    return "\n".join((files(__package__) / "page" / f"{stem}.{suffix}").read_text("utf-8") for stem in stems)
