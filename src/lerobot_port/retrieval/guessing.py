"""Episodes without instructions borrow those of the episodes that move most like them. No video is read for this."""

from dataclasses import dataclass

import numpy as np

from lerobot_port.dataset.cache import cache_folder
from lerobot_port.episode import Array
from lerobot_port.files import atomic
from lerobot_port.progress import progress_bar
from lerobot_port.retrieval.galleries import ScoredSpans
from lerobot_port.retrieval.vectors import VectorIndex
from lerobot_port.retrieval.windows import Moments, WindowedDataset

_NEIGHBOURS = 8
_SOFTNESS = 0.05  # A neighbour whose cosine is this much lower counts 1/e as much.


@dataclass(frozen=True, eq=False)
class BorrowedInstructions:
    """The blank episodes of `source`, and for each the episodes of `lender` that it borrows from."""

    source: WindowedDataset
    episodes: Array
    lender: WindowedDataset
    neighbours: Array
    likeness: Array

    def scored(self, instructions: ScoredSpans) -> ScoredSpans:
        """Give each blank episode a mean of its neighbours' scores, less for being unlike them.

        So the scores are on the scale of instructions, and a guess never beats the instruction that it comes from.
        Where motion says little about the task, near neighbours disagree and no score is high.
        """
        lent = np.zeros(len(self.lender.dataset))
        np.maximum.at(lent, instructions.at.episode, instructions.scores)
        weights = np.exp(self.likeness / _SOFTNESS)
        scores = np.average(lent[self.neighbours] * self.likeness.clip(0, 0.999), 1, weights)
        at = Moments(self.episodes, np.zeros_like(self.episodes))
        return ScoredSpans(self.source, at, self.source.dataset.lengths[self.episodes], scores)


def borrow_instructions(source: WindowedDataset, lender: WindowedDataset) -> BorrowedInstructions | None:
    """Return None if there is nothing to borrow, or the two datasets' numbers cannot be compared."""
    blank, worded = source.episodes[~source.worded[source.episodes]], lender.episodes[lender.worded[lender.episodes]]
    if not (len(blank) and len(worded) and lender.has_motion and (source is lender or lender.is_like(source))):
        return None
    with cache_folder("search-neighbours", [source.key, blank.tolist(), lender.key, worded.tolist()]) as folder:
        if not (path := folder / "neighbours.npz").exists():
            index, found = VectorIndex(folder, worded, lambda rows: lender.whole_motion(worded[rows])), []
            with progress_bar("Comparing the episodes without instructions", len(blank), "episodes") as bar:
                for episode in blank[:, None]:
                    found.append(index.rank([source.whole_motion(episode, lender)], _NEIGHBOURS))
                    bar.update()
            with atomic(path) as draft, draft.open("wb") as file:
                np.savez(file, rows=[each.rows for each in found], likeness=[each.scores for each in found])
        with np.load(path) as stored:
            return BorrowedInstructions(source, blank, lender, worded[stored["rows"]], stored["likeness"])
