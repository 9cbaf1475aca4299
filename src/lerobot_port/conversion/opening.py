"""Finding out what a path, URL or catalogue name holds."""

from dataclasses import replace
from pathlib import Path

from lerobot_port.conversion.options import ConvertOptions, as_names
from lerobot_port.dataset.locating import address_of
from lerobot_port.dataset.mistakes import not_a_source
from lerobot_port.errors import PortError, SourceError
from lerobot_port.files import PathLike
from lerobot_port.meaning.catalogue import did_you_mean, find_spec, get_spec
from lerobot_port.meaning.licences import granted, stated_licence
from lerobot_port.meaning.rights import Rights, source_rights
from lerobot_port.meaning.spec import Spec
from lerobot_port.meaning.user_spec import amend_spec, spec_file, user_claim, with_rights_of
from lerobot_port.remote.location import Location
from lerobot_port.remote.probing import guessing
from lerobot_port.source import Converter, Request, Source, converters


def catalogue_entry(src: PathLike | Spec) -> Spec | None:
    """Return the catalogue's spec that `src` names, unless a folder has that name."""
    if isinstance(src, Spec):
        return src
    return None if "/" in str(src) or Path(src).exists() else find_spec(str(src))


def amended(spec: Spec, options: ConvertOptions) -> Spec:
    if path := spec_file(options.spec):
        spec = amend_spec(spec, path)
    if options.fps:
        rate = int(options.fps) if options.fps % 1 == 0 else options.fps
        spec = Spec(spec.document | {"rate_hz": user_claim(rate, "--fps")})
    return spec


def open_source(src: PathLike | Spec | Source, options: ConvertOptions, stored: Spec | None = None) -> Source:
    """`stored` is the spec of an earlier conversion, which says again where its user's file said that things lie."""
    source = replace(src, spec=amended(src.spec, options)) if isinstance(src, Source) else _detect(src, options, stored)
    source = replace(source, release=source.release or "stated by the user") if options.release else source
    return _with_licence(source, options, stated_licence(options.licence)) if options.licence else source


def source_rights_of(source: Source, options: ConvertOptions) -> Rights:
    return source.rights or source_rights(source.spec, source.release, joined=bool(options.joined))


def _with_licence(source: Source, options: ConvertOptions, licence: str) -> Source:
    rights = granted(source_rights_of(source, options), licence)
    unchanged = (
        [] if rights.licences == [licence] else [f"Your statement does not replace its licence, {rights.licence}."]
    )
    return replace(source, rights=rights, advice=[*source.advice, *unchanged])


def _recognises(converter: Converter, location: Location) -> bool:
    try:
        return converter.open(location, Request()) is not None
    except PortError:  # It is of that kind, though it needs an option or a repair.
        return True


def _overlaid(found: Spec, stored: Spec) -> Spec:
    """Keys that a later release has added to a section stay."""
    sections = {key: own for key, own in stored.document.items() if isinstance(own, dict) and "value" not in own}
    return Spec(found.document | {key: found.document.get(key, {}) | own for key, own in sections.items()})


@guessing()
def _detect(src: PathLike | Spec, options: ConvertOptions, stored: Spec | None) -> Source:
    named = catalogue_entry(src)
    if named and not named.location:
        raise SourceError(
            f"{named.id} has no address that it can be streamed from.",
            f"Get it from {named.homepage or 'its publishers'}, and give its path.",
        )
    src = src.id if isinstance(src, Spec) else src
    location = Location.parse(named.location) if named and named.location else address_of(src)
    request = Request(
        options.split,
        named.id if named else None,
        lambda spec: _overlaid(spec, stored) if stored else amended(spec, options),
        options.joined,
        as_names(options.cameras) != ["none"],
        options.skip_damaged,
        options.limit,
    )
    unasked = dict(converters())
    for family, converter in sorted(converters().items(), key=lambda item: not item[1].exclusive):
        del unasked[family]
        if source := converter.open(location, request):
            if (
                location.local
                and not converter.exclusive
                and (others := [name for name in unasked if _recognises(unasked[name], location)])
            ):
                raise SourceError(
                    f"{location} holds sources of several kinds: {', '.join([family, *others])}.",
                    "Give the folder of the one that you mean.",
                )
            chosen = get_spec(str(options.spec)).id if options.spec and not spec_file(options.spec) else None
            if chosen and (forced := converter.open(location, replace(request, spec=chosen))):
                return replace(forced, spec=with_rights_of(source.spec, forced.spec), release=source.release)
            return source
    if location.local and not location.local.exists():
        raise SourceError(
            f"{src} does not exist.",
            f"{did_you_mean(str(src))}Give a path, a URL, or a name from `lerobot-port sources`.",
        )
    if location.local and (mistake := not_a_source(location.local)):
        raise mistake
    raise SourceError(
        f"{location} holds nothing that a converter ({', '.join(converters())}) recognises.",
        "Give the folder that holds meta/info.json or dataset_info.json, or the one that holds the episodes' folders.",
    )
