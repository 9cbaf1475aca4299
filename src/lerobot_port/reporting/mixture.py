"""What the report of a recipe shows."""

from dataclasses import dataclass

from lerobot_port.files import Json
from lerobot_port.reporting.distributions import spread
from lerobot_port.reporting.previews import thumbnails
from lerobot_port.training.plan import LoadOptions, LoadPlan
from lerobot_port.training.receipt import mixture_receipt
from lerobot_port.training.recipe import Recipe
from lerobot_port.training.weighting import weigh

PREVIEWS = 6  # of each source


@dataclass(frozen=True)
class EpisodePreview:
    episode: int
    task: str
    image: str  # a data URL


def mixture_contents(recipe: Recipe) -> Json:
    """Return the variables of the page."""
    weighting = weigh(recipe, LoadOptions())
    receipt = mixture_receipt(weighting)
    return {
        "recipe": recipe,
        "receipt": receipt,
        "accepted": {difference.name: difference for difference in receipt.accepted},
        "left_out": receipt.recipe["left_out"],
        "previews": {member.name: _previews(member.plan) for member in weighting.members},
    }


def _previews(plan: LoadPlan) -> list[EpisodePreview]:
    dataset, cameras = plan.dataset, [camera.stored for camera in plan.cameras.values() if camera.stored]
    images = thumbnails(dataset, cameras, spread(plan.episodes, PREVIEWS)) if cameras else {}
    return [
        EpisodePreview(int(dataset.numbers[episode]), dataset.first_task(episode), image)
        for episode, image in images.items()
    ]
