"""Pretrained encoders of images and sentences. Only safetensors weights are read, and no code of a model is run."""

import os
from dataclasses import dataclass
from functools import lru_cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from lerobot_port.advice import first_line
from lerobot_port.dataset.versions import file_hashes
from lerobot_port.documents import read_json
from lerobot_port.episode import Array
from lerobot_port.errors import OptionError
from lerobot_port.files import Json, PathLike, json_sha256
from lerobot_port.remote.hub_client import prepare_hub_client

IMAGE_MODEL = "google/siglip2-base-patch16-224"
TEXT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
_POOLING = "1_Pooling/config.json"
_FILES = ("*.json", "model*.safetensors", "*.txt", "*.model", _POOLING)
_BATCH = 32
_CLIP_MATCH = 0.3  # the cosine of a fitting caption, where a model does not state it


def library(name: str) -> Any:
    try:
        return import_module(name)
    except ImportError as error:
        raise OptionError(
            f"Searching needs {name}: {error}.", 'Run `pip install ".[search]"` in the clone of lerobot-port.'
        ) from error


def unit(vectors: Array) -> Array:
    """Scale the last axis to length 1. Zeros stay zeros."""
    vectors = np.asarray(vectors, np.float32)
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-6))


def has_gpu() -> bool:
    os.environ.setdefault("PYTORCH_NVML_BASED_CUDA_CHECK", "1")  # Any other check makes CUDA fail in forked children.
    return bool(library("torch").cuda.is_available())


@dataclass(frozen=True)
class PretrainedEncoder:
    """A model in the format of `transformers`. It is loaded when it is first used, once in each process."""

    name: str
    folder: Path
    id: str  # a hash of its files

    @classmethod
    def find(cls, name: PathLike) -> "PretrainedEncoder":
        """Find a model in a folder, or download it by its name on the Hub."""
        from huggingface_hub import snapshot_download
        from huggingface_hub.utils import httpx

        if not find_spec("transformers"):
            library("transformers")  # This explains the extra, before a long download.
        remedy = f"Give a folder or a name on the Hub, such as {IMAGE_MODEL} for images or {TEXT_MODEL} for text."
        if (folder := Path(name).expanduser()).is_dir():
            name = folder = folder.resolve()
        else:
            prepare_hub_client()
            try:
                folder = Path(snapshot_download(str(name), allow_patterns=list(_FILES)))
            except (OSError, ValueError, httpx.HTTPError) as error:
                problem = f"{name} is no folder here, and cannot be fetched from the Hub: {first_line(error)}"
                raise OptionError(problem, remedy) from error
        files = {str(path.relative_to(folder)) for pattern in _FILES for path in folder.glob(pattern)}
        if "config.json" not in files or not any(file.endswith(".safetensors") for file in files):
            raise OptionError(f"{name} lacks config.json or model.safetensors.", remedy)
        return cls(str(name), folder, json_sha256(file_hashes(folder, sorted(files))))

    def here(self) -> "PretrainedEncoder":
        """Return the same model on a machine that may not have downloaded it yet."""
        if (found := self if self.folder.is_dir() else PretrainedEncoder.find(self.name)).id != self.id:
            raise OptionError(f"A node has another version of {self.name}.", "Give a folder that every node mounts.")
        return found

    def _settings(self, name: str) -> Json:
        return dict(read_json(self.folder / name)) if (self.folder / name).is_file() else {}

    @property
    def image_size(self) -> tuple[int, int]:
        if not (settings := self._settings("preprocessor_config.json")):
            raise OptionError(f"{self.name} is no model of images.", f"Give one such as {IMAGE_MODEL}.")
        size = settings.get("crop_size") or settings.get("size") or 224
        side = size if isinstance(size, int) else size.get("height") or size.get("shortest_edge") or 224
        return side, side

    def load(self) -> Any:
        return _load(self, "AutoModel")

    def images(self, images: Array) -> Array:
        """Return a unit vector for each image of uint8 (images, 3, *image_size)."""
        torch, model, settings = library("torch"), self.load(), self._settings("preprocessor_config.json")
        mean, std = (np.reshape(settings.get(f"image_{n}", 0.5), (-1, 1, 1)).astype("f4") for n in ("mean", "std"))
        encode, found = getattr(model, "get_image_features", model), []
        for start in range(0, len(images), _BATCH):
            pixels = torch.from_numpy((images[start : start + _BATCH] / np.float32(255) - mean) / std)
            with torch.inference_mode():
                found.append(_pooled(encode(pixel_values=pixels.to(model.device, model.dtype))))
        return unit(np.concatenate(found))

    def caption(self, text: str) -> Array:
        """Return a vector whose product with an image's is 0.5 where the model gives even odds that the words fit."""
        model = self.load()
        if not hasattr(model, "get_text_features"):
            raise OptionError(f"{self.name} cannot match words with video.", f"Use a model such as {IMAGE_MODEL}.")
        length = model.config.text_config.max_position_embeddings  # SigLIP knows only lower case, padded to this.
        tokens = _load(self, "AutoTokenizer")([text.lower()], padding="max_length", max_length=length, truncation=True)
        with (torch := library("torch")).inference_mode():
            vector = _pooled(model.get_text_features(input_ids=torch.tensor(tokens["input_ids"], device=model.device)))
            even = float(-model.logit_bias / model.logit_scale.exp()) if hasattr(model, "logit_bias") else 0
        return unit(vector) / (2 * (even if even > 0.01 else _CLIP_MATCH))

    def sentences(self, texts: list[str]) -> Array:
        """Return a unit vector for each text, as sentence-transformers would."""
        torch, model, tokenizer = library("torch"), self.load(), _load(self, "AutoTokenizer")
        if model.main_input_name != "input_ids" or hasattr(model, "get_image_features"):
            raise OptionError(f"{self.name} is no model of sentences.", f"Give one such as {TEXT_MODEL}.")
        first_token, found = self._settings(_POOLING).get("pooling_mode_cls_token"), []
        length = min(getattr(model.config, "max_position_embeddings", 128), 128)
        for start in range(0, len(texts), _BATCH):
            batch = texts[start : start + _BATCH]
            tokens = tokenizer(batch, padding=True, truncation=True, max_length=length, return_tensors="pt")
            with torch.inference_mode():
                states = model(**tokens.to(model.device)).last_hidden_state
                pooled = states[:, 0] if first_token else (states * tokens["attention_mask"][..., None]).sum(1)
            found.append(_pooled(pooled))
        return unit(np.concatenate(found))


def _pooled(output: Any) -> Array:
    return np.asarray(getattr(output, "pooler_output", output).flatten(1).float().cpu().numpy())


@lru_cache(maxsize=6)
def _load(encoder: PretrainedEncoder, kind: str) -> Any:
    torch, transformers = library("torch"), library("transformers")
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()  # or it lists the weights that it does not need
    transformers.logging.disable_progress_bar()
    options = {"trust_remote_code": False, "local_files_only": True}
    try:
        if kind == "AutoTokenizer":
            return transformers.AutoTokenizer.from_pretrained(encoder.folder, **options)
        # Half precision is three times as quick where the hardware has it, and far slower elsewhere.
        gpu, native = has_gpu(), getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()
        halved = (torch.cuda.is_bf16_supported() if gpu else native) and encoder._settings("preprocessor_config.json")
        dtype = torch.bfloat16 if halved else torch.float32
        model = transformers.AutoModel.from_pretrained(encoder.folder, use_safetensors=True, dtype=dtype, **options)
        return model.to("cuda" if gpu else "cpu").eval()
    except Exception as error:  # Each of the libraries beneath has errors of its own.
        problem = f"Cannot load the model {encoder.name}: {first_line(error)}"
        raise OptionError(problem, "Download it again, or choose a model that needs no code of its own.") from error
    finally:
        transformers.logging.set_verbosity(verbosity)
