"""`lerobot-port-train`. LeRobot parses the flags."""

import sys
from importlib.util import find_spec

from lerobot_port.cli.wrapping import harmless, screen_width, wrap
from lerobot_port.errors import PortError
from lerobot_port.redaction import redact

_ABOUT = """lerobot-port-train: lerobot-train on lerobot-port's loader. It takes the same flags.
--dataset.repo_id may also be a folder or a mixture's recipe.
It adds --dataset.cameras=[NAME,...], --dataset.image_size=[HEIGHT,WIDTH]
and --dataset.image_fit=stretch|pad|crop.

Example:
  lerobot-port-train --dataset.repo_id=recipe.yaml --policy.type=act --policy.push_to_hub=false --output_dir=runs/act
"""


def main() -> None:
    if {"-h", "--help"} & set(sys.argv) or len(sys.argv) == 1:
        print(_ABOUT, flush=True)
    if not all(map(find_spec, ("lerobot", "accelerate", "datasets"))):
        sys.exit(
            "Error: Training needs LeRobot.\nInstall lerobot-port with its `train` extra, on Python 3.12 or later."
        )
    from lerobot_port.training.trainer import train

    try:
        train()
    except (PortError, FileExistsError) as error:
        sys.exit("\n".join(wrap(harmless(f"Error: {redact(str(error))}"), screen_width())))
