"""The embedding-attention network in PyTorch, as a rival in speed.py. Prints its rates as JSON.

It has the usual savings: batches of like length, packed sequences, each distinct word encoded once
a batch, and no gradient into the word vectors. It is timed on tokens, with everything in memory.
"""

import argparse
import json
import random
import time
import tomllib
from pathlib import Path

import torch
from gensim.models import KeyedVectors
from torch import Tensor, nn
from torch.nn.utils import rnn


def read(path: Path) -> list[tuple[list[str], list[str]]]:
    rows = map(json.loads, path.read_text().split("\n")[:-1])
    return [(row["tokens"], row["ner_tags"]) for row in rows if row["tokens"]]


def vector_table(paths: list[Path], words: list[str], norm: float) -> tuple[Tensor, list[int]]:
    """Each language's vectors side by side, and their widths."""
    blocks = []
    for path in paths:
        vectors = KeyedVectors.load_word2vec_format(path, binary=True)
        numbers = torch.tensor([vectors.get_index(w if w in vectors else w.lower(), len(vectors)) for w in words])
        rows = nn.functional.pad(torch.from_numpy(vectors.vectors), (0, 0, 0, 1))[numbers]
        blocks.append(norm * nn.functional.normalize(rows))
    return torch.cat(blocks, 1), [block.shape[1] for block in blocks]


class Network(nn.Module):
    def __init__(self, recipe: Path, vectors: list[Path], words: list[str], tags: list[str]) -> None:
        super().__init__()
        settings = tomllib.loads(recipe.read_text())
        model, chars = settings["model"], settings["model"]["char_lstm"]
        self.schedule, self.tags = settings["training"], tags
        self.numbers = {word: number for number, word in enumerate(words)}
        self.fixed, widths = vector_table(vectors, words, model["words"]["norm"])
        alphabet = {char: number for number, char in enumerate(sorted(set("".join(words))))}
        self.spellings = [torch.tensor([alphabet[char] for char in word[: chars["max_length"]]]) for word in words]
        self.cases = torch.tensor([word[0].isupper() + word.isupper() for word in words])
        self.widths = torch.tensor([*widths, 2 * chars["hidden"]])
        width = int(self.widths.sum())
        self.chars = nn.Embedding(len(alphabet), chars["embedding"])
        self.speller = nn.LSTM(chars["embedding"], chars["hidden"], bidirectional=True)
        self.attention_in = nn.Linear(width, model["attention_size"], bias=False)
        self.attention_out = nn.Linear(model["attention_size"], len(self.widths), bias=False)
        self.capitals = nn.Embedding(3, model["capitals_size"])
        sizes = model["hidden"]
        inputs = [width + model["capitals_size"] + 2 * sum(sizes[:layer]) for layer in range(len(sizes))]
        self.layers = nn.ModuleList(nn.LSTM(*pair, bidirectional=True) for pair in zip(inputs, sizes, strict=True))
        self.dropout = nn.Dropout(self.schedule["dropout"])
        self.pair_scores = nn.Linear(2 * sizes[-1], len(tags) ** 2)
        self.invalid = torch.tensor([[b.startswith("I-") and a[2:] != b[2:] for b in tags] for a in tags]) * -1e4

    def encode(self, words: Tensor) -> Tensor:
        spelt = rnn.pack_sequence([self.spellings[word] for word in words.tolist()], enforce_sorted=False)
        states = self.speller(spelt._replace(data=self.chars(spelt.data)))[0]
        vectors = torch.cat([self.fixed[words], rnn.pad_packed_sequence(states, padding_value=-1.0)[0].amax(0)], 1)
        weights = self.attention_out(self.attention_in(vectors).tanh()).softmax(1)
        return torch.cat([vectors * weights.repeat_interleave(self.widths, 1), self.capitals(self.cases[words])], 1)

    def steps(self, posts: list[list[str]]) -> tuple[Tensor, list[int]]:
        """Packed `[rows, previous, next]` scores of posts that come longest first, and each step's size."""
        packed = rnn.pack_sequence([torch.tensor([self.numbers[word] for word in post]) for post in posts])
        distinct, places = packed.data.unique(return_inverse=True)
        columns = [self.dropout(self.encode(distinct))[places]]
        for layer in self.layers:
            columns.append(self.dropout(layer(packed._replace(data=torch.cat(columns, 1)))[0].data))
        return self.pair_scores(columns[-1]).view(-1, *self.invalid.shape) + self.invalid, packed.batch_sizes.tolist()

    def loss(self, posts: list[tuple[list[str], list[str]]]) -> Tensor:
        scores, sizes = self.steps([words for words, _ in posts])
        paths = [torch.tensor([0, *map(self.tags.index, tags)]) for _, tags in posts]
        pairs = rnn.pack_sequence([path[:-1] * len(self.tags) + path[1:] for path in paths]).data
        first, *rest = scores.split(sizes)
        reached, ended = first[:, 0], []
        for step in rest:
            ended.append(reached[len(step) :])
            reached = (reached[: len(step), :, None] + step).logsumexp(1)
        partitions = torch.cat([reached, *ended]).logsumexp(1)
        return (partitions.sum() - scores.flatten(1).gather(1, pairs[:, None]).sum()) / len(posts)

    def decode(self, posts: list[list[str]]) -> list[list[str]]:
        scores, sizes = self.steps(posts)
        first, *rest = scores.split(sizes)
        best, pointers = first[:, 0].clone(), []
        for step in rest:
            best[: len(step)], previous = (best[: len(step), :, None] + step).max(1)
            pointers.append(previous)
        current = best.argmax(1)
        columns = [current.clone()]
        for previous in reversed(pointers):
            current[: len(previous)] = previous.gather(1, current[: len(previous), None])[:, 0]
            columns.append(current.clone())
        paths = torch.stack(columns[::-1], 1).tolist()
        return [[self.tags[tag] for tag in path[: len(post)]] for path, post in zip(paths, posts, strict=True)]


def train(network: Network, posts: list[tuple[list[str], list[str]]]) -> float:
    """Words a second over one epoch, after a few steps to warm up."""
    size, ordered = network.schedule["batch_size"], sorted(posts, key=lambda post: -len(post[0]))
    batches = [ordered[start : start + size] for start in range(0, len(ordered), size)]
    random.Random(1).shuffle(batches)
    optimizer = torch.optim.Adam(network.parameters(), network.schedule["learning_rate"], fused=True)
    for timed in [batches[:3], batches]:
        start = time.perf_counter()
        for batch in timed:
            optimizer.zero_grad()
            network.loss(batch).backward()
            nn.utils.clip_grad_norm_(network.parameters(), network.schedule["clip"])
            optimizer.step()
    return sum(len(words) for words, _ in posts) / (time.perf_counter() - start)


def tag(network: Network, posts: list[list[str]], size: int) -> float:
    """Words a second."""
    network.eval()
    start, ordered = time.perf_counter(), sorted(posts, key=len, reverse=True)
    with torch.inference_mode():
        paths = [path for at in range(0, len(ordered), size) for path in network.decode(ordered[at : at + size])]
    return sum(map(len, paths)) / (time.perf_counter() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ["recipe", "train", "posts"]:
        parser.add_argument(name, type=Path)
    parser.add_argument("vectors", type=Path, nargs="+")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--tag-batch", type=int, default=128)
    given = parser.parse_args()
    torch.set_num_threads(given.threads)
    torch.set_flush_denormal(True)
    torch.manual_seed(1)
    labelled, unlabelled = read(given.train), read(given.posts)
    words = sorted({word for post, _ in labelled + unlabelled for word in post})
    labels = sorted({tag[2:] for _, tags in labelled for tag in tags if tag != "O"})
    network = Network(given.recipe, given.vectors, words, ["O", *(p + label for label in labels for p in ["B-", "I-"])])
    rates = {"training": train(network, labelled), "tagging": tag(network, [p for p, _ in unlabelled], given.tag_batch)}
    print(json.dumps(rates))


if __name__ == "__main__":
    main()
