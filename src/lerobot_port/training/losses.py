"""A policy's loss without the dimensions that a sample's robot lacks, and by source.

A sample's loss is the mean over its real dimensions. The losses by source leave out ACT's KL term and padded steps.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
import torch.nn.functional as functional
from lerobot.utils.logging_utils import AverageMeter

from lerobot_port.errors import OptionError
from lerobot_port.names import ACTION
from lerobot_port.training.configuration import replacing

# LeRobot's pipelines drop keys of any other prefix.
REAL_ACTIONS = "observation.real_actions"
LOSS_SOURCE = "observation.loss_source"
ELEMENTWISE = {"act": "l1_loss", "diffusion": "mse_loss", "smolvla": "mse_loss", "pi0": "mse_loss", "pi05": "mse_loss"}
"""The policies whose loss comes from one call of this function, with a value for each sample, step and dimension."""


def is_elementwise(policy: Any) -> bool:
    """Say whether the loss can be reached, for a policy with this configuration."""
    return policy.type in ELEMENTWISE and not getattr(policy, "compile_model", False)


class SourceLosses:
    """It keeps absent dimensions out of the loss, and reports the mean loss of each source's samples."""

    def __init__(self, sources: Sequence[str], report: Callable[[dict[str, float]], None]) -> None:
        self._sources = list(sources)
        self._report = report
        self._totals: dict[bool, torch.Tensor] = {}  # sums and counts by source; the key is false for held-out data

    @contextmanager
    def watching(self, kind: Any, name: str) -> Iterator[None]:
        """Within this, the policy class `kind`, whose type is `name`, is trained so."""
        forward, set_mode = kind.forward, kind.train

        def masked_forward(policy: Any, batch: Any, *arguments: Any, **options: Any) -> Any:
            real, calls = batch[REAL_ACTIONS].bool()[:, None], list[torch.Tensor]()
            if not real.all():
                # A denoiser's untrained outputs return to it as inputs, so it is shown noise there and ignores them.
                filler = torch.zeros_like if name == "act" else torch.randn_like
                batch = {**batch, ACTION: torch.where(real, batch[ACTION], filler(batch[ACTION]))}
            elementwise = getattr(functional, ELEMENTWISE[name])

            def masked(*operands: Any, **settings: Any) -> torch.Tensor:
                loss: torch.Tensor = elementwise(*operands, **settings)
                if loss.shape[:2] != batch[ACTION].shape[:2]:
                    return loss
                # The policy averages over every dimension, so the real ones are weighted up to make that their mean.
                weights = real * real.shape[-1] / real.sum(-1, keepdim=True).clamp_min(1)
                loss = loss * functional.pad(weights, (0, loss.shape[-1] - real.shape[-1]))
                calls.append(loss.detach().float().sum(-1) / real.shape[-1])
                return loss

            with replacing(functional, **{ELEMENTWISE[name]: masked}):
                result = forward(policy, batch, *arguments, **options)
            if len(calls) != 1:
                raise OptionError(f"This LeRobot computes {name}'s loss in another way.", "Upgrade lerobot-port.")
            self._add(policy.training, calls[0], ~batch[f"{ACTION}_is_pad"], batch[LOSS_SOURCE])
            return result

        def train(policy: Any, mode: bool = True) -> Any:
            if mode and False in self._totals:  # LeRobot has just gone through the held-out data.
                self._report({f"eval_loss/{source}": loss for source, loss in self._take(False).items()})
            return set_mode(policy, mode)

        with replacing(kind, forward=masked_forward, train=train):
            yield

    def _add(self, training: bool, losses: torch.Tensor, real_steps: torch.Tensor, sources: torch.Tensor) -> None:
        totals = self._totals.setdefault(training, losses.new_zeros(2, len(self._sources)))
        totals.index_add_(1, sources, torch.stack([(losses * real_steps).sum(1), real_steps.sum(1)]))

    def _take(self, training: bool) -> dict[str, float]:
        """Return the means since the last call, over all ranks. Every rank must call it."""
        if (totals := self._totals.pop(training, None)) is None:
            return {}
        if torch.distributed.is_available() and torch.distributed.is_initialized():
            torch.distributed.all_reduce(totals)
        return {name: total / n for name, total, n in zip(self._sources, *totals.tolist(), strict=True) if n}

    def add_meters(self, meters: dict[str, Any]) -> None:
        """Put the training losses among LeRobot's metrics, which it is about to log."""
        for source in self._sources:
            meters.pop(f"loss/{source}", None)
        for source, loss in self._take(True).items():
            meters[f"loss/{source}"] = meter = AverageMeter(f"loss/{source}", ":.3f")
            meter.update(loss)


def unmaskable(policy: Any) -> OptionError:
    name = f"--policy.type={policy.type}" + (" with --policy.compile_model" if policy.type in ELEMENTWISE else "")
    return OptionError(
        f"{name} cannot be kept from learning the dimensions that a robot lacks, as per_embodiment needs.",
        f"Use one of these, not compiled: {', '.join(ELEMENTWISE)}.",
    )
