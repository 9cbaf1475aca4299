"""BridgeData V2: the raw release's reader, and the specs of every release."""

from pathlib import Path

from lerobot_port.source import Converter, Location, Request, Source

_ZIPS_PROBED = 8


# Every command loads this module, so the reader and the writer are imported only when they are used.
def _open(location: Location, request: Request) -> Source | None:
    from ..folders import Folder, holds
    from ..losses import archives_in, zip_at
    from .sessions import holds_trajectories, is_trajectory

    looks = iter(range(_ZIPS_PROBED))

    def is_wanted(folder: Folder) -> bool:
        zips = (archive for archive in archives_in(folder) if ".zip" in archive.entry.name.lower())
        return is_trajectory(folder) or any(holds_trajectories(each) for each, _ in zip(zips, looks, strict=False))

    given = zip_at(location)
    if not (holds_trajectories(given, or_named=False) if given else holds(Folder(location), is_wanted)):
        return None
    from .raw import open_raw

    return open_raw(location, request)


def _write_demo(root: Path) -> None:
    from .synthetic import write_demo

    write_demo(root)


def _write_rlds_demo(root: Path) -> None:
    from .rlds_synthetic import write_demo

    write_demo(root)


CONVERTER = Converter(Path(__file__).parent / "specs", _open, demos={"bridge": _write_demo, "oxe": _write_rlds_demo})
