"""Letting another machine read what this one reads. The variables hold secrets, so they are never stored or logged.

Each Ray task gets them as an argument. Nodes keep their own proxies.
"""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from .ranges import stores
from .settings import setting
from .web import network, retrying

_COPIED = (
    "AWS_REGION",
    "AWS_DEFAULT_REGION",
    "AWS_ENDPOINT_URL",
    "AWS_ENDPOINT_URL_S3",
    "STORAGE_EMULATOR_HOST",
    "HF_ENDPOINT",
    "HF_TOKEN",
    "CLOUDSDK_AUTH_ACCESS_TOKEN",
)
_AWS_KEYS = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")
_FILES = ("SSL_CERT_FILE", "SSL_CERT_DIR", "AWS_CA_BUNDLE")


def delegation() -> dict[str, str]:
    """Return the endpoints and credentials in the environment, and those of any login that has been used."""
    variables = {name: setting(name) for name in (*_COPIED, *_FILES) if setting(name)}
    if setting(_AWS_KEYS[0]):
        variables |= {name: setting(name) for name in _AWS_KEYS}

    async def from_logins() -> None:
        for store in list(stores().values()):
            variables.update(store.delegated())

    if stores():
        network().run(retrying("the source", from_logins))
    return variables


@contextmanager
def delegated(variables: Mapping[str, str]) -> Iterator[None]:
    """Set the variables for a while only, since a cluster's worker goes on to other work."""
    usable = {name: value for name, value in variables.items() if name not in _FILES or Path(value).exists()}
    before = {name: os.environ.get(name) for name in usable}
    os.environ.update(usable)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                del os.environ[name]
            else:
                os.environ[name] = value
