"""Token classifiers in `transformers`, and XLM-R base in ONNX Runtime.

Batches hold posts of like length. The input table is not trained, as in jerga's `finetune`.
"""

import argparse
import json
import random
import time
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForTokenClassification, AutoTokenizer

from peers import Entity, Post, batches, read, time_tagging, write

NAME = "FacebookAI/xlm-roberta-base"
TRAINING_BATCH = 16
TAGGING_BATCH = 16
EPOCHS = 8
RATE = 5e-5


def firsts(encoding: Any, row: int) -> list[int]:
    """The place of each word's first piece."""
    words = encoding.word_ids(row)
    return [at for at, word in enumerate(words) if word is not None and word != words[at - 1]]


class Trainer:
    def __init__(self, posts: list[Post]) -> None:
        torch.manual_seed(1)
        self.tags = sorted({tag for _, tags in posts for tag in tags})
        self.tokenizer = AutoTokenizer.from_pretrained(NAME)
        self.model = AutoModelForTokenClassification.from_pretrained(NAME, id2label=dict(enumerate(self.tags))).train()
        self.model.base_model.embeddings.requires_grad_(False)
        self.weights = [weight for weight in self.model.parameters() if weight.requires_grad]
        self.optimizer = torch.optim.AdamW(self.weights, RATE, fused=True)
        ordered = sorted(posts, key=lambda post: len(self.tokenizer(post[0], is_split_into_words=True)["input_ids"]))
        self.batches = list(batches(ordered, TRAINING_BATCH))

    def encode(self, posts: Any) -> Any:
        return self.tokenizer([post[0] for post in posts], is_split_into_words=True, padding=True, return_tensors="pt")

    def step(self, posts: Any, *, halved: bool = False) -> None:
        encoding = self.encode(posts)
        labels = torch.full_like(encoding["input_ids"], -100)
        for row, (_, tags) in enumerate(posts):
            for at in firsts(encoding, row):
                labels[row, at] = self.tags.index(tags[encoding.word_ids(row)[at]])
        with torch.autocast("cpu", enabled=halved):
            loss = self.model(**encoding, labels=labels).loss
        self.optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self.weights, 1.0)
        self.optimizer.step()


def predict(model: Any, tokenizer: Any, gold: Path, output: Path) -> None:
    """Writes the posts of `gold` with the tags of `model`."""

    def tagged(words: list[str]) -> Post:
        encoding, tags = tokenizer([words], is_split_into_words=True, return_tensors="pt"), ["O"] * len(words)
        best = model(**encoding).logits[0].argmax(1).tolist()
        for at in firsts(encoding, 0):
            tags[encoding.word_ids(0)[at]] = model.config.id2label[best[at]]
        return words, tags

    with torch.inference_mode():
        write(output, [tagged(words) for words, _ in read(gold)])


def train(posts: Path, gold: Path, output: Path) -> None:
    """Fine-tunes XLM-R, and writes its tags for `gold`."""
    trainer, order = Trainer(read(posts)), random.Random(1)
    steps = [batch for _ in range(EPOCHS) for batch in order.sample(trainer.batches, len(trainer.batches))]
    for number, batch in enumerate(steps):
        done = (number + 1) / len(steps)
        trainer.optimizer.param_groups[0]["lr"] = RATE * min(done / 0.1, (1 - done) / 0.9)
        # bf16 is faster than f32 only where the processor has it.
        trainer.step(batch, halved=torch.cpu._is_avx512_bf16_supported())
    predict(trainer.model.eval(), trainer.tokenizer, gold, output)


def time_training(posts: Path) -> None:
    """One epoch, after a step to warm up."""
    trainer = Trainer(read(posts))
    trainer.step(trainer.batches[0])
    start = time.perf_counter()
    for batch in trainer.batches:
        trainer.step(batch)
    print(time.perf_counter() - start)


def export(output: Path, layers: int) -> None:
    """The first `layers` of XLM-R and an untrained classifier, fused where ONNX Runtime can, in int8."""
    from onnxruntime.quantization import QuantType, quantize_dynamic
    from onnxruntime.transformers.optimizer import optimize_model

    model = AutoModelForTokenClassification.from_pretrained(NAME, num_hidden_layers=layers, attn_implementation="eager")
    names, floats = ["input_ids", "attention_mask"], output.with_suffix(".f32.onnx")
    example = AutoTokenizer.from_pretrained(NAME)(["one", "two words"], padding=True, return_tensors="pt")
    axes = {name: {0: "posts", 1: "pieces"} for name in names}
    torch.onnx.export(
        model,
        tuple(example[name] for name in names),
        floats,
        input_names=names,
        dynamic_axes=axes,
        dynamo=False,
        opset_version=17,
    )
    optimize_model(str(floats), "bert", model.config.num_attention_heads, model.config.hidden_size).save_model_to_file(
        str(floats)
    )
    quantize_dynamic(floats, output, weight_type=QuantType.QInt8, extra_options={"DefaultTensorType": 1})
    floats.unlink()


def time_onnx(model: Path, pieces: Path) -> None:
    """Only the network, on sequences that are cut into pieces already."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    tokenizer = AutoTokenizer.from_pretrained(NAME)
    sequences = sorted(map(json.loads, pieces.read_text().splitlines()), key=len)
    inputs = [
        dict(tokenizer.pad({"input_ids": batch}, return_tensors="np")) for batch in batches(sequences, TAGGING_BATCH)
    ]
    session.run(None, inputs[0])
    start = time.perf_counter()
    for batch in inputs:
        session.run(None, batch)
    print(time.perf_counter() - start)


def load(name: str) -> tuple[Any, Any]:
    return AutoModelForTokenClassification.from_pretrained(name), AutoTokenizer.from_pretrained(name)


def tag(model: Any, tokenizer: Any, posts: Path, output: Path) -> None:
    tags = model.config.id2label

    def entities(texts: list[str]) -> list[list[Entity]]:
        encoding = tokenizer(texts, truncation=True, return_offsets_mapping=True)
        found: list[list[Entity]] = [[] for _ in texts]
        for rows in batches(sorted(range(len(texts)), key=lambda row: len(encoding["input_ids"][row])), TAGGING_BATCH):
            inputs = tokenizer.pad({"input_ids": [encoding["input_ids"][row] for row in rows]}, return_tensors="pt")
            for row, best in zip(rows, model(**inputs).logits.argmax(-1).tolist(), strict=True):
                for at in (at for at in firsts(encoding, row) if tags[best[at]] != "O"):
                    start, end = encoding.word_to_chars(row, encoding.token_to_word(row, at))
                    if tags[best[at]].startswith("I-") and found[row] and found[row][-1][1] >= start - 1:
                        start = found[row].pop()[0]
                    found[row].append((start, end, tags[best[at]][2:]))
        return found

    with torch.inference_mode():
        time_tagging(posts, output, entities)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", choices=["train", "time-training", "export", "time-onnx", "predict", "tag"])
    parser.add_argument("paths", type=Path, nargs="+")
    parser.add_argument("--model", help="a tagger on the hub, to predict or tag with")
    parser.add_argument("--layers", type=int, help="how many to export")
    given = parser.parse_args()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    if given.work == "train":
        train(*given.paths)
    elif given.work == "time-training":
        time_training(*given.paths)
    elif given.work == "export":
        export(given.paths[0], given.layers)
    elif given.work == "time-onnx":
        time_onnx(*given.paths)
    elif given.work == "predict":
        predict(*load(given.model), *given.paths)
    else:
        tag(*load(given.model), *given.paths)


if __name__ == "__main__":
    main()
