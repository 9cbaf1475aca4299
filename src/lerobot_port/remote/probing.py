"""Learning what is at a URL. Where listing is forbidden, a bucket refuses an absent file just as a private one."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar

from .location import Absent, Denied, Entry, Location

_refusals: ContextVar[list[Denied] | None] = ContextVar("refusals", default=None)


@contextmanager
def guessing() -> Iterator[list[Denied]]:
    """Take a refused file for an absent one while a source's layout is guessed, and collect the refusals."""
    token = _refusals.set(refusals := [])
    try:
        yield refusals
    finally:
        _refusals.reset(token)


def stat_of(location: Location) -> Entry | None:
    from .ranges import stores
    from .stores import IsFolder

    store, refusal = stores()[location.scheme], None
    try:
        if store.may_be_file(location):
            return _file(location)
    except IsFolder:
        return Entry(location.name, 0, "", True)
    except Absent:
        pass
    except Denied as error:
        refusal = error
    try:
        if any(store.entries(location, False)):
            return Entry(location.name, 0, "", True)
    except Denied as error:
        refusal = refusal or error
    if refusal:
        _excuse(location, refusal)
    return None


def entries_of(location: Location, recursive: bool = False) -> list[Entry]:
    from .ranges import stores

    try:
        return list(stores()[location.scheme].entries(location, recursive))
    except Denied as refusal:
        _excuse(location, refusal)
        return []


def _file(location: Location) -> Entry:
    """Ask for the first byte, since signed URLs refuse HEAD."""
    from .ranges import fetch_ranges

    found = fetch_ranges([(location, 0, 1)])[0].result()
    return Entry(location.name, found.size, found.stamp, False)


def _excuse(location: Location, refusal: Denied) -> None:
    """Raise the refusal, unless it comes from a place that has never been listed and still serves another file."""
    from .ranges import stores

    store = stores()[location.scheme]
    if not store.hides_absence or location.host in store.listable:
        raise refusal
    if (witness := store.readable.get(location.host)) and witness != location:
        with suppress(Denied, Absent):
            _file(witness)
            return
    if witness or (refusals := _refusals.get()) is None:
        raise refusal
    refusals.append(refusal)
