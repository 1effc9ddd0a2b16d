"""Saves the tiny checkpoints that jerga-encoder's tests run, each with the states that `transformers` gives.

`transformers` 4 saves the two BERTs with relative positions, which no later one has. A later one saves the others.
The fixture of a linked model holds the checksum of `distilbert`, so commit no change to that one.
"""

import json
from pathlib import Path
from typing import Any

import torch
import transformers
from harness import ROOT

FOLDER = ROOT / "crates/jerga-encoder/tests/checkpoints"
PIECES = [(7 * place * place + 5) % 118 for place in range(40)]

SIZES = {"vocab_size": 118, "max_position_embeddings": 48, "pad_token_id": 1}
BERT = SIZES | {"hidden_size": 8, "intermediate_size": 12, "num_attention_heads": 2, "num_hidden_layers": 3}
DEBERTA = BERT | {"relative_attention": True}
V3 = {"position_buckets": 16, "norm_rel_ebd": "layer_norm", "share_att_key": True, "position_biased_input": False}

# Each one's name, model_type and settings, and the files that its weights are in.
CHECKPOINTS: list[tuple[str, str, dict[str, Any], str]] = [
    ("distilbert", "distilbert", SIZES | {"dim": 8, "hidden_dim": 12, "n_heads": 2, "n_layers": 3}, "safetensors"),
    ("electra", "electra", BERT | {"embedding_size": 4}, "sharded safetensors"),
    ("deberta-v3", "deberta-v2", DEBERTA | V3 | {"pos_att_type": "p2c|c2p"}, "bin"),
    ("deberta-v2", "deberta-v2", DEBERTA | {"pos_att_type": ["c2p"], "max_relative_positions": 9}, "safetensors"),
    ("modernbert", "modernbert", BERT | {"local_attention": 8, "global_attn_every_n_layers": 2}, "safetensors"),
    ("relative-key", "bert", BERT | {"position_embedding_type": "relative_key"}, "sharded bin"),
    ("relative-key-query", "bert", BERT | {"position_embedding_type": "relative_key_query"}, "legacy bin"),
]


def save_weights(model: Any, files: str, folder: Path) -> None:
    weights = model.state_dict()
    if files.endswith("safetensors"):
        model.save_pretrained(folder, max_shard_size="8KB" if "sharded" in files else "1GB")
    elif "sharded" in files:
        shards = {name: f"pytorch_model-0000{1 + place % 2}-of-00002.bin" for place, name in enumerate(weights)}
        for shard in set(shards.values()):
            torch.save({name: weights[name] for name in weights if shards[name] == shard}, folder / shard)
        (folder / "pytorch_model.bin.index.json").write_text(json.dumps({"weight_map": shards}))
    else:
        torch.save(weights, folder / "pytorch_model.bin", _use_new_zipfile_serialization="legacy" not in files)


def main() -> None:
    for name, model_type, settings, files in CHECKPOINTS:
        if ("position_embedding_type" in settings) != transformers.__version__.startswith("4."):
            continue
        torch.manual_seed(1)
        config = transformers.AutoConfig.for_model(model_type, **settings)
        model = transformers.AutoModelForTokenClassification.from_config(config, attn_implementation="eager").eval()
        for weight in model.parameters():
            weight.data += 0.3 * torch.randn_like(weight)
        config.save_pretrained(FOLDER / name)
        save_weights(model, files, FOLDER / name)
        # jerga leaves out the normalisation after ModernBERT's last layer.
        model.base_model.final_norm = torch.nn.Identity()
        states = model.base_model(torch.tensor([PIECES])).last_hidden_state.flatten().tolist()
        expected = {"pieces": PIECES, "states": [round(value, 6) for value in states]}
        (FOLDER / name / "expected.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    main()
