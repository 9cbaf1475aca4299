"""Changing a policy's first and last layers, so that it takes and gives one robot's vectors and not a mixture's.

That undoes a mixture's padding, an arm's side and the robot's id. Where an action's values move, diffusion and SmolVLA
draw from the same distribution as before, but not the same action for one seed.
"""

from collections.abc import Sequence

import torch

from lerobot_port.errors import DocumentError
from lerobot_port.files import Json
from lerobot_port.names import STATE

Weights = dict[str, torch.Tensor]

_STATE_LAYERS = {"act": "robot_state_input_proj", "diffusion": ".cond_encoder.1", "smolvla": ".state_proj"}
_ACTION_LAYERS = {  # those that read the action, and those that write it
    "act": (("vae_encoder_action_input_proj",), ".action_head"),
    "diffusion": (("down_modules.0.0.conv1.block.0", "down_modules.0.0.residual_conv"), ".final_conv.1"),
    "smolvla": ((".action_in_proj",), ".action_out_proj"),
}
KNOWN_POLICIES = tuple(_STATE_LAYERS)


def fold_state(weights: Weights, config: Json, columns: Sequence[int | None], constant: Sequence[float]) -> None:
    """The policy's state was `constant`, with the robot's values at `columns`. Make it take those values alone."""
    kind, width = config["type"], config["input_features"][STATE]["shape"][0]
    for layer in _layers(weights, _STATE_LAYERS[kind]):
        weight, bias = weights[f"{layer}.weight"], weights[f"{layer}.bias"]
        given, starts = torch.tensor(constant, dtype=torch.float64), [0]
        if kind == "diffusion":  # It takes Mish of the step's embedding and of each observation, the state first.
            first = config["diffusion_step_embed_dim"]
            starts = list(range(first, weight.shape[1], (weight.shape[1] - first) // config["n_obs_steps"]))
            given = torch.nn.functional.mish(given)
        span = config["max_state_dim"] if kind == "smolvla" else width
        pieces, total = [weight[:, : starts[0]]], bias.double()
        for start, stop in zip(starts, [*starts[1:], weight.shape[1]], strict=True):
            total = total + weight[:, start : start + len(given)].double() @ given
            own = weight.new_zeros(len(weight), span if kind == "smolvla" else len(columns))
            for place, column in enumerate(columns):
                if column is not None:
                    own[:, place] = weight[:, start + column]
            pieces += [own, weight[:, start + span : stop]]
        weights[f"{layer}.weight"], weights[f"{layer}.bias"] = torch.cat(pieces, 1), total.to(bias.dtype)


def fold_action(weights: Weights, config: Json, rows: Sequence[int]) -> None:
    """Put those values of the action first. ACT loses the others; a policy that denoises them all must keep them."""
    readers, writer = _ACTION_LAYERS[config["type"]]
    (last,) = _layers(weights, writer)
    others = [row for row in range(len(weights[f"{last}.bias"])) if row not in rows and config["type"] != "act"]
    order = [*rows, *others]
    for name in (f"{last}.weight", f"{last}.bias"):
        weights[name] = weights[name][order]
    for name in weights:
        if name.endswith(tuple(f"{reader}.weight" for reader in readers)):
            weights[name] = weights[name][:, order].contiguous()


def _layers(weights: Weights, ending: str) -> list[str]:
    if found := [name.removesuffix(".weight") for name in weights if name.endswith(f"{ending}.weight")]:
        return found
    raise DocumentError(
        f"The policy's weights have no layer {ending.lstrip('.')}.", "Export a checkpoint of LeRobot 0.6.1 or 0.7."
    )
