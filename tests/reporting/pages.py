"""Reads a report without a browser."""

import html
import json
import re

import lerobot_port


def page_of(dataset, tmp_path, **options):
    lerobot_port.report(dataset, path := tmp_path / "report.html", **options)
    return path.read_text()


def embedded(page, name):
    return json.loads(re.search(f'id="{name}">(.*?)</script>', page)[1])


def words(page, start, end="</section>"):
    """The text from the element with that id."""
    markup = page.partition(f'id="{start}"')[2].partition(">")[2].partition(end)[0]
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", re.sub(r"</t[dh]>|</d[td]>", " ", markup))).split())
