"""What a conversion will do, decided from metadata alone. Whatever can be foreseen to fail, fails here."""

import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from math import prod

from lerobot_port import names
from lerobot_port.conversion.annotations import Annotator
from lerobot_port.conversion.intrinsics import Intrinsics
from lerobot_port.conversion.options import ConvertOptions, camera_keys, choose_cameras, choose_fields, what_is_dropped
from lerobot_port.dataset.receipts import TransformReceipt
from lerobot_port.episode import MAX_PIXELS, Field
from lerobot_port.errors import OptionError, SourceError
from lerobot_port.files import Json
from lerobot_port.meaning.recorded import TransformStep
from lerobot_port.meaning.spec import MIXED, Evidence
from lerobot_port.meaning.vectors import Feature, Semantics
from lerobot_port.measurements.clocks import stages_and_events
from lerobot_port.source import Camera, Source
from lerobot_port.spaces.choice import SpaceChoice
from lerobot_port.spaces.mapping import ActionMapping, plan_mapping
from lerobot_port.video.codecs import ENCODERS, MJPEG, MJPEG_LIMITS, Encoding, stream_info
from lerobot_port.video.decode import TURNS, FrameFormat
from lerobot_port.video.tracks import COPIED_PIXEL_FORMATS
from lerobot_port.writing.blueprint import Blueprint, stored_dtype


@dataclass(frozen=True)
class ConversionPlan:
    source: Source
    options: ConvertOptions
    mapping: ActionMapping
    native: ActionMapping  # the source's default action and state
    annotator: Annotator
    intrinsics: Intrinsics
    fields: Mapping[str, Field]
    images: Mapping[str, FrameFormat]  # by the source's name for the camera
    keys: Mapping[str, str]  # each camera's feature key
    fps: int
    codecs: Mapping[str, str]  # by camera, where it must end in a certain codec
    encodings: Mapping[str, Encoding]  # by camera, as `tuning.tuned` finds them

    def kept_codec(self, camera: str) -> str | None:
        """Return the codec of a LeRobot dataset's camera, if its video stays as it is wherever it can be cut."""
        info, image = self.source.cameras[camera].video or {}, self.images[camera]
        if (codec := info.get("video.codec")) not in ENCODERS or self.codecs.get(camera, codec) != codec:
            return None
        unchanged = image == FrameFormat(*image.stored) and self.options.video in (None, "copy")
        usual = info.get("video.pix_fmt", "yuv420p") in COPIED_PIXEL_FORMATS
        return codec if image.depth or (unchanged and usual) else None

    def copies(self, camera: str) -> bool:
        if camera in self.encodings:
            return self.encodings[camera].codec == MJPEG
        return bool(self.kept_codec(camera)) or (self.options.video == "copy" and not self.images[camera].depth)

    def may_be_jpeg(self, camera: str) -> bool:
        """Tell whether the camera is to be copied, and is not known to be video."""
        return self.options.video == "copy" and not _is_video(self.source, camera)

    @property
    def advice(self) -> list[str]:
        """What the summary tells the user."""
        advice = list(self.source.advice)
        if any(encoding.codec == MJPEG for encoding in self.encodings.values()):
            advice.append(MJPEG_LIMITS)
            if encoded := ", ".join(name for name in self.encodings if not self.copies(name)):
                advice.append(f"These cameras are not JPEG files in RGB order, so they were encoded: {encoded}.")
        return advice

    def codec(self, camera: str) -> str:
        """Return the codec that the camera will have."""
        return self.kept_codec(camera) or self.encoding(camera).codec

    def encoding(self, camera: str) -> Encoding:
        """Return how the camera is encoded or, if it is copied, those of its episodes that cannot be."""
        if camera in self.encodings:
            return self.encodings[camera]
        size = self.images[camera].stored
        if self.images[camera].depth:
            return Encoding.of_depth(*size, self.fps)
        codec = self.kept_codec(camera) or self.codecs.get(camera) or ("av1" if self.options.video == "av1" else "h264")
        return Encoding.usual(codec, *size, self.fps)

    def _camera(self, name: str) -> Feature:
        image, own, info = self.images[name], self.source.cameras[name].video or {}, None
        encoding = self.encoding(name)
        if image.depth or self.kept_codec(name):
            stream = f"{encoding.codec}-{encoding.pixel_format}"
            if self.kept_codec(name):
                stream = f"{own['video.codec']}-{own.get('video.pix_fmt', encoding.pixel_format)}"
            info = own | stream_info(stream, *image.stored, self.fps, image.depth)
        orientation = None if image.turned_from else _orientation(self.source, name)
        others = {"orientation": orientation, "resized": self._resizing(name)}
        semantics = Semantics(others={key: value for key, value in others.items() if value})
        shape = (encoding.height, encoding.width, 1 if image.depth else 3)
        return Feature("video", shape, ("height", "width", "channels"), semantics, info)

    def _resizing(self, name: str) -> Json | None:
        """Return the camera's own size and how it was fitted, which a checkpoint must repeat on the robot."""
        camera, image = self.source.cameras[name], self.images[name]
        if image.resized and (image.height, image.width) != (camera.height, camera.width):
            return {"from": [camera.height, camera.width], "fit": image.fit} if self.options.image_fit else None
        earlier: Json | None = self.source.features.get(camera.key or "", Feature("")).semantics.others.get("resized")
        return earlier

    @property
    def blueprint(self) -> Blueprint:
        source, fields = self.source, self.fields
        columns = {field.stored_as(name): self._column(name) for name, field in fields.items()}
        columns |= {names.validity_column(f.optional): Feature("bool") for f in fields.values() if f.optional}
        columns |= self.annotator.features | self.intrinsics.features
        cameras = {names.camera_key(name): self._camera(name) for name in self.images}
        rules = [TransformStep("read", key, {"rule": rule}, key in source.lossy) for key, rule in source.rules.items()]
        codecs = {"copy" if self.copies(name) else self.encoding(name).codec for name in self.images}
        transform = TransformReceipt(
            steps=[*rules, *chain(*map(self._video_steps, self.images)), *self.intrinsics.steps],
            dropped=what_is_dropped(source, fields, self.images),
            video={"codec": MIXED if len(codecs) > 1 else next(iter(codecs), self.options.video or "h264")},
            stages_and_events=stages_and_events(source.spec),
            annotations=self.annotator.receipt(),
            fields=fields,
        )
        keys = {names.camera_key(name): key for name, key in self.keys.items()}
        blueprint = Blueprint(self.fps, "", columns, cameras, transform, language_columns=self.options.language_columns)
        blueprint = blueprint.with_cameras(keys).in_space(self.mapping)
        vectors = {key: self._vector(key, feature) for key, feature in self.mapping.features.items()}
        marks = {key: names.validity_column(source.cameras[name].key or "") for name, key in self.keys.items()}
        partial = [key for key, mark in marks.items() if mark in source.features]
        return replace(blueprint, columns={**blueprint.columns, **vectors}, partial_cameras=partial)

    def _column(self, name: str) -> Feature:
        field, own = self.fields[name], self.source.features.get(name, Feature(""))
        if field.dtype in ("image", "language"):
            return own
        semantics = own.semantics if field.column == name else Semantics()
        shape = field.shape if field.column == name and len(field.shape) > 1 else (field.width,)
        return Feature(stored_dtype(field), shape, own.names, semantics)

    def _vector(self, key: str, mapped: Feature) -> Feature:
        """An action or state that is the source's own column keeps that column's names, and what it said it meant."""
        own = self.source.features.get(key)
        if not own or self.mapping is not self.native or not self.mapping.reads_whole_column(key, prod(own.shape)):
            return mapped
        restated = self.options.spec or self.options.fps or not own.semantics
        return replace(mapped, names=own.names or mapped.names, semantics=(mapped if restated else own).semantics)

    def _video_steps(self, camera: str) -> Iterator[TransformStep]:
        def step(name: str, arguments: Json, lossy: bool = False) -> TransformStep:
            return TransformStep("video", name, {"camera": names.camera_key(camera), **arguments}, lossy)

        image = self.images[camera]
        if self.copies(camera):
            name, few = ("copy_jpeg", "a few frames") if camera in self.encodings else ("copy_stream", "keyframes")
            yield step(name, {"decoded": few if self.options.skip_frame_check else "every frame"})
            return
        if image.turned_from:
            yield step("turn_upright", {"orientation": self.source.spec.cameras[camera].orientation.to_json()})
        if image.swap_red_blue:
            yield step("swap_red_and_blue", {"channel_order": self.source.spec.cameras[camera].channel_order.to_json()})
        if image.resized:
            own = self.source.cameras[camera]
            sizes = {"from": {"height": own.height, "width": own.width}, "height": image.height, "width": image.width}
            yield step("resize", sizes | ({"fit": image.fit} if image.fit else {}), lossy=True)
        if image.stored != (image.height, image.width):
            yield step("repeat_edge_to_even_size", {"to": list(image.stored)})
        encoding = self.encoding(camera)
        yield step("encode", {"encoder": encoding.encoder, **encoding.options}, lossy=not image.depth)


def make_plan(source: Source, options: ConvertOptions, codecs: Mapping[str, str] | None = None) -> ConversionPlan:
    options = replace(options, outcome=options.outcome or source.outcome)
    spec = source.spec
    mapping = plan_mapping(spec, source.fields, options.choice)
    if not spec.rate_hz.known:
        remedy = " ".join([*source.advice, "Pass --fps with the steps per second."])
        raise OptionError(f"No fixed rate is known for {spec.id}.", remedy)
    native = mapping if options.choice == SpaceChoice() else plan_mapping(spec, source.fields, SpaceChoice())
    annotator = Annotator(spec, options.annotations)
    cameras = choose_cameras(source, options)
    _require_distinct("cameras", cameras, names.camera_key)
    keys = camera_keys(source, cameras, options)
    images = {camera: _frame_format(source, camera, options) for camera in cameras}
    if options.skip_frame_check and not options.video and not source.is_dataset:
        raise OptionError("Frames that are encoded must be decoded first.", "Leave out --skip-frame-check.")
    sizes = {camera: Camera(image.height, image.width) for camera, image in images.items()}
    intrinsics = Intrinsics(source, sizes, options.size is not None, options.image_fit)
    needed = {*mapping.fields, *native.fields, *annotator.fields, *intrinsics.fields, *spec.clocks}
    fields = choose_fields(source, options, needed)
    _require_distinct("fields", list(fields), lambda name: fields[name].stored_as(name))
    return ConversionPlan(
        source, options, mapping, native, annotator, intrinsics, fields, images, keys, spec.fps, codecs or {}, {}
    )


def _require_distinct(kind: str, given: Sequence[str], key_of: Callable[[str], str]) -> None:
    first: dict[str, str] = {}
    for name in given:
        if (other := first.setdefault(key_of(name), name)) != name:
            raise SourceError(
                f"The {kind} {other!r} and {name!r} would both be stored as {key_of(name)}.",
                "Rename one of them in a copy of the source.",
            )


def _orientation(source: Source, name: str) -> str | None:
    """Return how the source's images lie, if they are not upright. A dataset's own semantics outrank a shipped spec."""
    described = source.spec.cameras.get(name)
    own = source.features.get(source.cameras[name].key or "", Feature("")).semantics
    stated = described.orientation.value if described else None
    if own and not (described and described.orientation.evidence is Evidence.USER):
        stated = own.others.get("orientation")
    return stated if stated in (*TURNS, MIXED) else None


def _is_video(source: Source, camera: str) -> bool:
    return source.from_video or source.cameras[camera].video is not None


def _frame_format(source: Source, name: str, options: ConvertOptions) -> FrameFormat:
    camera, described = source.cameras[name], source.spec.cameras.get(name)
    depth = Feature("video", info=camera.video).is_depth
    height, width = (None if depth else options.size) or (camera.height, camera.width)
    if min(height, width) < 1 or height * width > MAX_PIXELS:
        others = shlex.quote(",".join(other for other in source.cameras if other != name) or "none")
        raise SourceError(
            f"Camera {name} claims images of {width}x{height}.", f"To leave it out, pass --cameras {others}."
        )
    if depth:
        return FrameFormat(height, width, depth=True)
    copies_video = options.video == "copy" and _is_video(source, name)
    if copies_video and (height % 2 or width % 2):
        raise OptionError(f"--video copy needs even sides; {name} has {width}x{height}.", "Leave --video out.")
    swap = described is not None and described.channel_order.value == "bgr"
    if swap and described and described.channel_order.evidence is not Evidence.USER:
        if source.altered and not options.channel_order:
            raise OptionError(
                f"Camera {name} is BGR in the original release, but this copy was altered and may have been flipped.",
                "Look at a frame. Pass --channel-order rgb if its colours are right, or --channel-order bgr if not.",
            )
        swap = options.channel_order != "rgb"
    elif options.channel_order == "bgr" and not any(
        camera.channel_order.value == "bgr" for camera in source.spec.cameras.values()
    ):
        raise OptionError("No camera of this source is listed as BGR.", "Give its channel_order in a --spec file.")
    if swap and copies_video:
        raise OptionError(f"--video copy cannot swap the colours of {name}.", "Leave --video out.")
    calibrated = name in source.calibrations or (described and described.intrinsics)  # Its matrix must stay true.
    # Policies may have been trained on a LeRobot dataset's images as they lie.
    stays = source.is_dataset or options.video == "copy" or calibrated
    turned = None if stays else _orientation(source, name)
    return FrameFormat(height, width, options.size is not None, swap, turned, fit=options.image_fit)
