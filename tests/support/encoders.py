"""Tiny encoders with random weights, saved as real ones are."""

import json
import string


def tiny_encoders(folder, seed=0):
    """Return the folders of a SigLIP and of a sentence model. Their tokens are letters."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer, SiglipConfig, SiglipModel

    letters = string.ascii_lowercase + string.digits
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{letter}" for letter in letters)]
    tokenizer = BertTokenizer(vocab={word: number for number, word in enumerate(words)})
    size = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    text = size | {"vocab_size": len(words), "max_position_embeddings": 64, "bos_token_id": 2, "eos_token_id": 3}
    with torch.random.fork_rng([]):
        torch.manual_seed(seed)
        images = SiglipModel(SiglipConfig(text_config=text, vision_config=size | {"image_size": 32, "patch_size": 8}))
        models = {"images": images, "sentences": BertModel(BertConfig(**text))}
    for name, model in models.items():
        model.save_pretrained(folder / name)
        tokenizer.save_pretrained(folder / name)
    (folder / "images/preprocessor_config.json").write_text(json.dumps({"size": {"height": 32, "width": 32}}))
    return folder / "images", folder / "sentences"
