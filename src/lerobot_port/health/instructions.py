"""Telling an instruction that describes a task from a placeholder or stray keys."""

import re
from functools import lru_cache

_PLACEHOLDERS = re.compile(
    "abc|asd|bar|baz|blah|caption|data|dataset|debug|default|demo|description|do|dummy|empty|enter|ep|episode|"
    "example|fixme|foo|goes|hello|here|id|idk|insert|instruction|instructions|is|label|language|missing|my|na|nan|"
    "new|nil|no|none|not|nothing|null|ok|placeholder|recording|sample|single|something|str|string|stuff|task|tbd|"
    "temp|test|testing|text|the|thing|this|tmp|todo|trial|undefined|unknown|unlabeled|unlabelled|unnamed|untitled|"
    "your"
)
_KEY_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm", "abcdefghijklmnopqrstuvwxyz")
_STRAY_KEYS = re.compile(
    "|".join(row[n : n + 4] for row in _KEY_ROWS for n in range(len(row) - 3))
    + r"|[^aeiouy]{6}|(.)\1\1|^(..+)\2\2|^[^aeiouy]+$|^[asdfghjkl]{7,}$|q[^u]|[jxz][^aeiouyzt][^aeiouy]"
)
_NO_SENTENCE = re.compile(
    r"lorem ipsum.*|\w+://\S+|[/~]\S+|\S+\.(mp4|json|h5|hdf5|txt|parquet)|[0-9a-f-]{16,}|<.* at 0x.*>"
)


@lru_cache(maxsize=4096)
def is_junk(text: str) -> bool:
    """Whether a text that is not blank has no word that could be part of a task, in any language."""
    text = text.strip().casefold()
    words = re.findall(r"[^\W\d_]+", text)
    real = [word for word in words if not word.isascii() or (len(word) > 1 and not _STRAY_KEYS.search(word))]
    real = [word for word in real if not _PLACEHOLDERS.fullmatch(word)]
    stray = sum(len(word) for word in words if word.isascii() and len(word) > 3 and _STRAY_KEYS.search(word))
    return not real or stray > 2 * sum(map(len, real)) or bool(_NO_SENTENCE.fullmatch(text))
