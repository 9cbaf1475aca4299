"""Retrieval on real samples with the real encoders, and the index's speed on generated vectors.

python -m benchmarks.retrieval accuracy WORK [--samples ../shared/samples] [--frame-rate 4] [--split validation]
python -m benchmarks.retrieval speed [--windows 1000000]
"""

import argparse
import math
import tempfile
import time
from pathlib import Path

import numpy as np

import lerobot_port
from lerobot_port.retrieval.encoders import unit
from lerobot_port.retrieval.search import Searcher
from lerobot_port.retrieval.vectors import WIDTH, VectorIndex
from lerobot_port.retrieval.windows import WINDOW_S, Moments

SAMPLES = ("libero-goal-v2.0", "bridge-v3.0", "fractal-v3.0", "robomind-franka-v3.0", "robomind-dual-v3.0")
QUERY_S, NEARBY_S = 2, 1  # There is a query every two seconds, and its nearby window starts a second later.


def split(source, random):
    """Divide the episodes that are long enough, task by task in LIBERO. A lone episode is only tested."""
    episodes = np.flatnonzero(source.dataset.lengths > (WINDOW_S + NEARBY_S) * source.fps)
    tasks = source.tasks(Moments(episodes, 0 * episodes)) * (len(episodes) > 10)
    parts = {"test": [], "validation": [], "train": []}
    for task in np.unique(tasks):
        own = random.permutation(episodes[tasks == task])
        test = math.ceil(0.2 * len(own))
        for part, some in zip(parts.values(), np.split(own, [test, test + round(0.1 * len(own))]), strict=True):
            part += some.tolist()
    return {name: np.array(sorted(part), int) for name, part in parts.items()}


def queries(source, episodes):
    """Return moments, and their nearby ones, that both have a whole future."""
    at = source.windows(episodes)
    nearby = Moments(at.episode, at.step + round(NEARBY_S * source.fps))
    whole = nearby.step + source.horizon < source.dataset.lengths[at.episode]
    kept = whole & (np.round(at.step / source.fps) % QUERY_S == 0)
    return at[kept], nearby[kept]


def recalls(tested, embed):
    """Return clip and episode R@1 in the shared gallery. Windows that tie share the credit."""
    presents = np.concatenate([embed(source, at, False) for source, at, _ in tested])
    gallery = np.concatenate([embed(each[0], each[side], True) for side in (1, 2) for each in tested])
    owners = np.concatenate([at.episode * len(tested) + n for n, (_, at, _) in enumerate(tested)])
    products = presents @ gallery.T
    best = products >= products.max(1, keepdims=True) - 1e-7
    credit = best / best.sum(1, keepdims=True)
    return f"{credit.diagonal().mean():.1%} | {(credit * (owners[:, None] == np.tile(owners, 2))).sum(1).mean():.1%}"


def frozen(with_words):
    """SigLIP 2 alone: a frame against the mean of the future's, with or without the instruction's vector added."""

    def embed(source, at, future):
        frames, encoder, tasks = source.frames(at), source.settings.images, source.tasks(at)
        captions = {task: unit(encoder.caption(source.dataset.tasks[task]))[0] for task in {*tasks}}
        words = np.array([captions[task] for task in tasks])
        seen = 0 * words if frames is None else unit(frames[:, 1:].mean(1) if future else frames[:, 0])
        return unit(seen + with_words * words)

    return embed


def learned(sources, splits, used):
    from lerobot_port.retrieval.heads import inputs_at, train_heads

    trained = [source for source in sources if len(splits[source]["train"])]
    heads = train_heads(trained, [splits[source]["train"] for source in trained], used)

    def embed(source, at, future):
        inputs = {name: own for name, own in inputs_at(source, at).items() if name in used}
        return heads.embed(inputs, trained.index(source) if source in trained else None, len(at), future)

    return embed


def gains(searcher, at, predict):
    """On LIBERO-Goal without instructions, judge each query's best match among all the other episodes."""
    (libero,) = searcher.sources
    libero.worded[:] = False
    gallery = libero.windows(libero.episodes)
    others = at.episode[:, None] != gallery.episode

    def actions(moments):
        rows = libero.values(moments, np.arange(1, libero.horizon + 1))
        return libero.standardised(rows[..., : libero.action_width])

    def row(name, asked, found, compare_actions=True):
        error = f"{np.sqrt(np.mean((actions(asked) - actions(found)) ** 2)):.2f}" if compare_actions else ""
        print(f"| {name} | {np.mean(libero.tasks(asked) == libero.tasks(found)):.1%} | {error} |")

    def nearest(products):
        return gallery[np.where(others, products, -np.inf).argmax(1)]

    def searched(examples):
        found = [searcher.like(example, top=1)[0] for example in examples]
        return Moments(*(np.array([match[key] for match in found]) for key in ("episode", "start")))

    episodes = np.unique(at.episode)
    print(f"\n{len(at)} moments of {len(episodes)} episodes, {len(gallery)} windows of {len(libero.episodes)} episodes")
    print("| | Same task | Error of the future actions |")
    row("--like EPISODE", Moments(episodes, 0 * episodes), searched(episodes.tolist()), False)
    row("--like EPISODE:STEP", at, searched(f"{n}:{step}" for n, step in zip(at.episode, at.step, strict=True)))
    with tempfile.TemporaryDirectory() as folder:
        index = VectorIndex(Path(folder), gallery.episode, lambda rows: predict(libero, gallery[rows], True))
        best = [index.rank([predict(libero, libero.windows(n), False)], 1, n).rows[0] for n in episodes[:, None]]
    row("--like EPISODE --predictive", Moments(episodes, 0 * episodes), gallery[np.array(best)], False)
    for name, embed in {"--like EPISODE:STEP --predictive": predict, "Frozen SigLIP 2": frozen(False)}.items():
        row(name, at, nearest(embed(libero, at, False) @ embed(libero, gallery, True).T))
    draws = [nearest(np.random.default_rng(seed).random(others.shape)) for seed in range(20)]
    drawn = Moments(np.concatenate([n.episode for n in draws]), np.concatenate([n.step for n in draws]))
    row("Chance", at[np.tile(np.arange(len(at)), len(draws))], drawn)
    print(f"| The mean action | | {np.sqrt(np.mean(actions(at) ** 2)):.2f} |")


def words(path, frame_rate):
    """Search LIBERO-Goal for each of its tasks, with some of the instructions hidden."""
    print("\n| Hidden instructions | Right among the first 15 | Right among the first blank episodes | Chance |")
    for name, hidden in {
        "Half of the episodes'": lambda tasks: np.random.default_rng(0).permutation(len(tasks)) % 2 == 0,
        "All but one of each task": lambda tasks: np.diff(tasks, prepend=-1) == 0,
        "Half of the tasks', which are searched for": lambda tasks: tasks % 2 == 0,
        "All": lambda tasks: tasks >= 0,
    }.items():
        (libero,) = (searcher := Searcher(path, frame_rate=frame_rate)).sources
        tasks = libero.tasks(Moments(libero.episodes, 0 * libero.episodes))
        blank, shares = hidden(tasks), []
        encoded = libero.encode(libero.episodes)
        libero.worded[blank], libero.encode = False, lambda _, encoded=encoded: encoded  # The frames are the same.
        for task in np.unique(tasks[blank]):
            text = libero.dataset.tasks[task].removesuffix(" demo")
            found = np.array([match["episode"] for match in searcher.text(text, len(tasks))])
            right, count = tasks[found] == task, (tasks[blank] == task).sum()
            shares.append([right[:15].mean(), right[blank[found]][:count].mean(), count / blank.sum()])
        print("| {} | {:.1%} | {:.1%} | {:.1%} |".format(name, *np.mean(shares, 0)))


def accuracy(work, samples, frame_rate, part):
    from lerobot_port.retrieval.heads import MODALITIES

    if not (work / "egodex").exists():
        lerobot_port.convert(samples / "egodex", work / "egodex")
    paths = [*(samples / "lerobot" / name for name in SAMPLES), work / "egodex"]
    searchers = [Searcher(path, frame_rate=frame_rate) for path in paths]
    sources, random = [searcher.sources[0] for searcher in searchers], np.random.default_rng(0)
    splits = {source: split(source, random) for source in sources}
    for source, parts in splits.items():
        print(Path(source.name).name, {name: len(own) for name, own in parts.items()})
        source.encode(np.concatenate([*parts.values()]))
    tested = [(source, *queries(source, splits[source][part])) for source in sources if len(splits[source][part])]
    counts = {Path(source.name).name: len(at) for source, at, _ in tested}
    print(f"\n{sum(counts.values())} queries and twice as many windows: {counts}\n| | Clip R@1 | Episode R@1 |")
    models = {}
    for absent in (None, *MODALITIES):
        models[absent] = learned(sources, splits, {*MODALITIES} - {absent})
        print(f"| {f'Without {absent}' if absent else 'Heads'} | {recalls(tested, models[absent])} |", flush=True)
    print(f"| Frozen SigLIP 2, frames | {recalls(tested, frozen(False))} |")
    print(f"| Frozen SigLIP 2, frames and words | {recalls(tested, frozen(True))} |")
    print(f"| Chance | {recalls(tested, lambda source, at, future: np.ones((len(at), 1)))} |")
    gains(searchers[0], tested[0][1], models["language"])
    words(paths[0], frame_rate)


def speed(windows, length=20, tasks=500, repeats=20):
    """An episode is a random walk from near its task's vector. The time leaves out encoding the query."""
    random = np.random.default_rng(0)
    centres = random.standard_normal((tasks, WIDTH), np.float32)

    def episodes(count):
        starts = centres[random.integers(tasks, size=count)] + random.standard_normal((count, WIDTH), np.float32)
        return unit(starts[:, None] + 0.3 * random.standard_normal((count, length, WIDTH), np.float32).cumsum(1))

    vectors = np.concatenate([episodes(50).reshape(-1, WIDTH) for _ in range(math.ceil(windows / length / 50))])
    owners, examples = np.arange(len(vectors)) // length, episodes(repeats)
    with tempfile.TemporaryDirectory() as folder:
        index = VectorIndex(Path(folder), owners, vectors.__getitem__)
        print(f"{len(vectors):,} generated windows\n| Query | Median ms | Slowest ms | Share of the exact top 10 |")
        for name, asked in {"One window": examples[:, :1], f"An episode of {length}": examples}.items():
            times, found = [], []
            for example in asked:
                start = time.perf_counter()
                ranking = index.rank([example], 10)
                times.append(1000 * (time.perf_counter() - start))
                exact = (vectors @ example.T).reshape(-1, length, len(example)).max(1).mean(1)
                found.append(np.isin(np.argsort(-exact)[:10], owners[ranking.rows]).mean())
            print(f"| {name} | {np.median(times):.0f} | {max(times):.0f} | {np.mean(found):.0%} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    modes = parser.add_subparsers(required=True)
    (real := modes.add_parser("accuracy")).set_defaults(run=accuracy)
    real.add_argument("work", type=Path)
    real.add_argument("--samples", type=Path, default=Path("../shared/samples"))
    real.add_argument("--frame-rate", type=int, default=4)
    real.add_argument("--split", dest="part", choices=("test", "validation"), default="test")
    (generated := modes.add_parser("speed")).set_defaults(run=speed)
    generated.add_argument("--windows", type=int, default=1_000_000)
    arguments = vars(parser.parse_args())
    arguments.pop("run")(**arguments)


if __name__ == "__main__":
    main()
