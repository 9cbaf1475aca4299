"""Learning what is at a URL. Where listing is forbidden, a bucket refuses an absent file just as a private one."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass

from lerobot_port.errors import SourceError

from .location import Denied, Entry, IsFolder, Location, NoSuchFile


@dataclass
class _Guess:
    refusal: Denied | None = None
    has_found: bool = False


_guess: ContextVar[_Guess | None] = ContextVar("guess", default=None)


@contextmanager
def guessing() -> Iterator[None]:
    """Take a refused file for an absent one while a layout is guessed. If nothing is found, the refusal is raised."""
    token = _guess.set(guess := _Guess())
    try:
        yield
    except SourceError:
        if guess.refusal and not guess.has_found:
            raise guess.refusal from None
        raise
    finally:
        _guess.reset(token)


def stat_of(location: Location) -> Entry | None:
    from .ranges import stores

    store, refusal = stores()[location.scheme], None
    try:
        if store.may_be_file(location):
            store.forget(location)
            return _file_entry(location)
    except IsFolder:
        return Entry(location.name, 0, "", True)
    except NoSuchFile:
        pass
    except Denied as error:
        refusal = error
    try:
        if any(store.entries(location, False)):
            return Entry(location.name, 0, "", True)
        if refusal and location.host in store.listable:  # a right to list one prefix still gives 403 for absent files
            if any(entry.name == location.name for entry in store.entries(location.parent, False)):
                raise refusal
            return None
    except Denied as error:
        refusal = refusal or error
    if refusal:
        _raise_unless_absent(location, refusal)
    return None


def entries_of(location: Location, recursive: bool = False) -> list[Entry]:
    from .ranges import stores

    try:
        return list(stores()[location.scheme].entries(location, recursive))
    except Denied as refusal:
        _raise_unless_absent(location, refusal)
        return []


def _file_entry(location: Location) -> Entry:
    """Ask for the first byte, since signed URLs refuse HEAD."""
    from .ranges import fetch_range

    found = fetch_range(location, 0, 1)
    if guess := _guess.get():
        guess.has_found = True
    return Entry(location.name, found.size, found.stamp, False)


def _raise_unless_absent(location: Location, refusal: Denied) -> None:
    """A refusal means an absent file only where listing has never worked, and another file is still served."""
    from .ranges import fetch_range, stores

    store, guess = stores()[location.scheme], _guess.get()
    if not store.hides_absence or location.host in store.listable:
        raise refusal
    if guess and not guess.has_found:
        guess.refusal = guess.refusal or refusal
        return
    if (witness := store.readable.get(location.host)) and witness.query == location.query:
        with suppress(Denied, NoSuchFile):  # credentials that have expired make no file absent
            fetch_range(witness, 0, 1)
            return
    raise refusal
