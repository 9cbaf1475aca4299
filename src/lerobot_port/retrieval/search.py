"""`search`: the episodes that match words, example episodes or a video."""

import heapq
import os
import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict

import numpy as np

from lerobot_port.dataset.images import resized
from lerobot_port.dataset.locating import locate, repo_id_of
from lerobot_port.dataset.selection import EpisodeFilter, plain_wording
from lerobot_port.episode import Array
from lerobot_port.errors import OptionError, PortError
from lerobot_port.files import PathLike, absolute, write_json
from lerobot_port.retrieval.encoders import IMAGE_MODEL, TEXT_MODEL, library
from lerobot_port.retrieval.frames import encode_video
from lerobot_port.retrieval.galleries import FrozenGallery, Gallery, ScoredSpans, alike_groups, future_galleries
from lerobot_port.retrieval.guessing import BorrowedInstructions, borrow_instructions
from lerobot_port.retrieval.matches import Match
from lerobot_port.retrieval.windows import WINDOW_S, IndexSettings, Moments, WindowedDataset, visual_aspects
from lerobot_port.training.missing import names_a_recipe
from lerobot_port.training.recipe import read_recipe

if TYPE_CHECKING:
    from lerobot_port.retrieval.heads import Inputs, PredictiveHeads

Episodes = int | str | Iterable[int]


class SearchResult(TypedDict):
    results: list[Match]  # The best comes first.
    episodes: int  # how many were searched
    out: str | None
    report: str | None


class Searcher:
    """Datasets with their indexes kept open, for many queries. `search` describes the arguments."""

    def __init__(
        self,
        datasets: PathLike | Sequence[PathLike],
        *,
        predictive: bool = False,
        camera: str | None = None,
        image_model: PathLike = IMAGE_MODEL,
        text_model: PathLike = TEXT_MODEL,
        frame_rate: int = 1,
        executor: str = "local",
        workers: int | None = None,
    ) -> None:
        if executor not in ("local", "ray") or not 1 <= frame_rate <= 30:
            raise OptionError("The executor or the frame rate is unknown.", "Give local or ray, and 1 to 30 frames.")
        self.settings = IndexSettings(image_model, text_model, camera, frame_rate, executor, workers)
        given = [datasets] if isinstance(datasets, str | os.PathLike) else datasets
        opened = [source for each in given for source in self._open(each)]
        self.sources: list[WindowedDataset] = []
        for source in opened:
            if same := self._searched(source):
                same.episodes = np.union1d(same.episodes, source.episodes)
            else:
                self.sources.append(source)
        if not self.sources:
            raise OptionError("No dataset is given.", "Give one or more, or a recipe.")
        self._predictive = predictive

    def _open(self, given: PathLike) -> Iterator[WindowedDataset]:
        if not names_a_recipe(given):
            yield WindowedDataset(os.fspath(given), locate(given), self.settings)
            return
        recipe = read_recipe(given)
        for own in recipe.sources.values():
            dataset = locate(own.path, own.revision, base=recipe.folder)
            name = repo_id_of(own.path, recipe.folder) or str(dataset.location)
            yield WindowedDataset(name, dataset, self.settings, EpisodeFilter(own.episodes).apply(dataset))

    def _searched(self, other: WindowedDataset) -> WindowedDataset | None:
        return next((own for own in self.sources if own.dataset.root.samefile(other.dataset.root)), None)

    @cached_property
    def _frozen(self) -> list[FrozenGallery]:
        return [FrozenGallery(source, episodes) for source in self.sources for episodes in alike_groups(source)]

    @cached_property
    def _futures(self) -> tuple["PredictiveHeads", list[Gallery]]:
        library("torch")
        return future_galleries(self.sources)

    @cached_property
    def _blank(self) -> list[FrozenGallery]:
        groups = ((source, episodes) for source in self.sources for episodes in alike_groups(source))
        return [FrozenGallery(own, n) for own, n in groups if not own.worded[n[0]] and own.camera[n[0]] >= 0]

    @cached_property
    def _instructions(self) -> list[tuple[WindowedDataset, Moments, Array]]:
        worded = ((source, source.episodes[source.worded[source.episodes]]) for source in self.sources)
        return [(source, *source.spans(episodes)) for source, episodes in worded if len(episodes)]

    @cached_property
    def _borrowed(self) -> list[BorrowedInstructions]:
        return [own for source in self.sources for other in self.sources if (own := borrow_instructions(source, other))]

    def text(self, words: str, top: int = 10, per_episode: int = 1) -> list[Match]:
        """Match words with instructions. An episode with none is judged by those that move like it, or by its video."""
        if not (words := plain_wording(words)):
            raise OptionError("There are no words to search for.", "Say what the robot does.")
        if self._predictive:
            raise OptionError("Words alone have no present from which to predict.", "Search by an episode or a video.")
        found = []
        if self._instructions:
            (vector,) = self.settings.texts.sentences([words])
            for source, at, steps in self._instructions:
                found.append(ScoredSpans(source, at, steps, (source.task_vectors @ vector)[source.tasks(at)]))
            said = {spans.source: spans for spans in found}
            found += [own.scored(said[own.lender]) for own in self._borrowed]
        if self._blank:
            aspects = {"scene": self.settings.images.caption(words)}
            found += [own.rank([query], top, None) for own in self._blank if (query := own.query(aspects)) is not None]
        return _best(found, top, per_episode, "instructions or video")

    def like(
        self, episodes: Episodes, dataset: PathLike | None = None, top: int = 10, per_episode: int = 1
    ) -> list[Match]:
        """Match episodes, or one moment, of `dataset` or of the first that is searched. They are no results."""
        origin = self.sources[0] if dataset is None else WindowedDataset(str(dataset), locate(dataset), self.settings)
        origin = self._searched(origin) or origin
        examples = _examples(origin, episodes)
        own = np.array([at.episode[0] for at in examples])
        origin.encode(own)
        if self._predictive:
            from lerobot_port.retrieval.heads import inputs_at

            alike = next(
                (each for each in [self._searched(origin), *self.sources] if each and each.is_like(origin)), None
            )
            presents = [self._present(inputs_at(origin, at, alike), alike, len(at)) for at in examples]
            found = [each.rank(presents, top, own if each.source is origin else None) for each in self._futures[1]]
        else:
            found = []
            for gallery in self._frozen:
                queries = (gallery.query(origin.aspects(at, gallery.source)) for at in examples)
                if usable := [query for query in queries if query is not None]:
                    found.append(gallery.rank(usable, top, own if gallery.source is origin else None))
        return _best(found, top, per_episode, "anything to compare with the example, other than the example itself")

    def video(self, path: PathLike, top: int = 10, per_episode: int = 1) -> list[Match]:
        """Match a video file. With `predictive`, its last frame is the present."""
        rate, found = self.settings.frame_rate, []
        if any((source.camera[source.episodes] >= 0).any() for source in self.sources):
            frames = encode_video(path, self.settings.images, rate)
            if self._predictive:
                present = self._present({"vision": frames[None, -1:]}, None, 1)
                found = [gallery.rank([present], top, None) for gallery in self._futures[1]]
            else:
                starts = np.arange(0, max(len(frames) - 1 - (WINDOW_S - 1) * rate, 1), rate)
                aspects = visual_aspects(
                    frames[(starts[:, None] + np.arange(WINDOW_S * rate + 1)).clip(0, len(frames) - 1)]
                )
                found = [n.rank([query], top, None) for n in self._frozen if (query := n.query(aspects)) is not None]
        return _best(found, top, per_episode, "video")

    def following(
        self, image: Array | None = None, instruction: str = "", action: Array | None = None, top: int = 10
    ) -> list[Match]:
        """Return the futures that best follow a robot's present. This is always predictive.

        `image` is uint8 of shape (height, width, 3), and `action` is as the first dataset stores it.
        """
        inputs, first = {}, self.sources[0]
        if image is not None:
            if (image := np.asarray(image)).dtype != np.uint8 or image.shape[2:] != (3,):
                raise OptionError(f"The image is {image.dtype} {image.shape}.", "Give uint8 (height, width, 3).")
            pixels = resized(image, self.settings.images.image_size).transpose(2, 0, 1)
            inputs["vision"] = self.settings.images.images(pixels[None])[None]
        if words := plain_wording(instruction):
            inputs["language"] = self.settings.texts.sentences([words])[None]
        if action is not None:
            if np.shape(action) != (first.action_width,):
                raise OptionError(f"The action has shape {np.shape(action)}.", f"Give {first.action_width} numbers.")
            inputs["actions"] = first.standardised(np.asarray(action)[None, None])
        present = self._present(inputs, first, 1)
        return _best([gallery.rank([present], top, None) for gallery in self._futures[1]], top, 1, "episodes")

    def _present(self, inputs: "Inputs", alike: WindowedDataset | None, count: int) -> Array:
        heads, number = self._futures[0], self.sources.index(alike) if alike else None
        if not heads.reduced(inputs, number):
            raise OptionError("The query shares nothing with these datasets.", "Give one with video or an instruction.")
        return heads.embed(inputs, number, count, future=False)


def _examples(origin: WindowedDataset, given: Episodes) -> list[Moments]:
    dataset = origin.dataset
    named = str(given).strip() if isinstance(given, str | int | np.integer) else given
    if isinstance(named, str) and (moment := re.fullmatch(r"(\d+):(\d{1,18})", named)):
        episode, step = EpisodeFilter(moment[1]).apply(dataset), int(moment[2])
        if step >= (length := dataset.lengths[episode[0]]):
            raise OptionError(f"Episode {moment[1]} has no step {step}.", f"Its steps run from 0 to {length - 1}.")
        return [Moments(episode, np.array([step]))]
    episodes = EpisodeFilter(None if isinstance(named, str) and named.lower() == "all" else named).apply(dataset)
    return [origin.windows(episode) for episode in episodes[:, None]]


def _best(found: Sequence[ScoredSpans], top: int, per_episode: int, needed: str) -> list[Match]:
    """Return the best spans. Those of one episode do not overlap."""
    if min(top, per_episode) < 1:
        raise OptionError("No result is asked for.", "Ask for 1 or more.")

    def ranked(spans: ScoredSpans) -> Iterator[tuple[float, ScoredSpans, int]]:
        return ((float(spans.scores[row]), spans, row) for row in np.argsort(-spans.scores, kind="stable"))

    matches: list[Match] = []
    taken: dict[tuple[WindowedDataset, int], list[Match]] = {}
    for score, spans, row in heapq.merge(*map(ranked, found), key=lambda each: -each[0]):
        episode, start, steps = int(spans.at.episode[row]), int(spans.at.step[row]), int(spans.steps[row])
        own = taken.setdefault((spans.source, episode), [])
        if len(own) < per_episode and all(start >= n["stop"] or start + steps <= n["start"] for n in own):
            own.append(Match(spans.source, episode, start, steps, score))
            matches.append(own[-1])
            if len(matches) == top:
                break
    if not matches:
        raise OptionError(f"No episode has {needed}.", "Search other datasets, or by another example.")
    return matches


def search(
    datasets: PathLike | Sequence[PathLike],
    *,
    text: str | None = None,
    like: Episodes | None = None,
    like_from: PathLike | None = None,
    video: PathLike | None = None,
    top: int = 10,
    per_episode: int = 1,
    predictive: bool = False,
    out: PathLike | None = None,
    report: PathLike | None = None,
    camera: str | None = None,
    image_model: PathLike = IMAGE_MODEL,
    text_model: PathLike = TEXT_MODEL,
    frame_rate: int = 1,
    executor: str = "local",
    workers: int | None = None,
) -> SearchResult:
    """Find what matches `text`, `like` or `video`. Each result has its frames as `.clip`, and its `.actions`.

    Args:
        datasets: Folders, URLs or Hub repo ids of LeRobot datasets, or recipes.
        like: Example episodes: 3, "0-49" or "all". "3:40" is the four seconds from step 40 of episode 3.
        like_from: The dataset of the examples, by default the first that is searched. Alone, it means all its episodes.
        top, per_episode: The most results in all, and from one episode.
        predictive: Find what follows the example, with heads that are trained on these datasets.
        out: Write the matching episodes to this new dataset.
        report: Write a page that plays the matches to this file.
        camera: The camera to look through, or "none". By default it is the first that is not on the arm.
        image_model, text_model: Encoders, by their names on the Hub or their folders.
        frame_rate: How many frames of each second are encoded.
        executor, workers: Where frames are encoded, "local" or "ray", and in how many processes.
    """
    like = "all" if like is None and like_from is not None else like
    if sum(query is not None for query in (text, like, video)) != 1:
        raise OptionError("A search takes exactly one query.", "Give words, example episodes or a video.")
    if out is not None:
        from lerobot_port.writing.workspace import require_empty

        require_empty(absolute(out))  # before the hours that indexing may take
    searcher = Searcher(
        datasets,
        predictive=predictive,
        camera=camera,
        image_model=image_model,
        text_model=text_model,
        frame_rate=frame_rate,
        executor=executor,
        workers=workers,
    )
    if like is not None:
        results = searcher.like(like, like_from, top, per_episode)
    else:
        results = (
            searcher.text(text or "", top, per_episode) if video is None else searcher.video(video, top, per_episode)
        )
    page = None
    if report is not None:
        from lerobot_port.reporting.report import report as write_report

        addressed = [match | {"dataset": match.address} for match in results]
        page = write_report(results[0].address, report, results=addressed)["out"]
    written = None if out is None else _write(results, out, workers)
    searched = sum(len(source.episodes) for source in searcher.sources)
    return SearchResult(results=results, episodes=searched, out=written, report=page)


def _write(results: Sequence[Match], out: PathLike, workers: int | None) -> str:
    from lerobot_port.curation.select import select

    with tempfile.TemporaryDirectory() as folder:
        write_json(file := Path(folder) / "results.json", {"results": results})
        datasets = list(dict.fromkeys(match.address for match in results))
        try:
            return select(datasets, out, episodes=str(file), workers=workers)["out"]
        except PortError as error:
            if "--" not in error.remedy:
                raise
            remedy = "Save the results as JSON and give that file to `select` as its episodes; it has more options."
            raise type(error)(error.problem, remedy) from error
