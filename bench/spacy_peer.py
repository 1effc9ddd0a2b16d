"""spaCy's default entity recogniser, with word vectors, trained on a CoNLL file."""

import random
from pathlib import Path

import spacy
from gensim.models import KeyedVectors
from spacy.tokens import Doc
from spacy.training import Example
from spacy.vectors import Vectors

BATCH = 32
# Training ends after this many epochs and this many steps with no better dev F1.
PATIENCE = (3, 60)


class SpacyPeer:
    def __init__(self, vectors: Path) -> None:
        self.nlp = spacy.blank("xx")
        table = KeyedVectors.load_word2vec_format(vectors, binary=True)
        self.nlp.vocab.vectors = Vectors(strings=self.nlp.vocab.strings, data=table.vectors, keys=table.index_to_key)

    def examples(self, path: Path) -> list[Example]:
        made = []
        for post in path.read_text().strip("\n").split("\n\n"):
            words, tags = map(list, zip(*(line.split("\t") for line in post.split("\n")), strict=True))
            made.append(Example(Doc(self.nlp.vocab, words), Doc(self.nlp.vocab, words, ents=tags)))
        return made

    def tagged(self, examples: list[Example]) -> list[Doc]:
        return list(self.nlp.pipe((example.predicted.copy() for example in examples), batch_size=256))

    def train(self, train: Path, dev: Path, seed: int) -> None:
        """Starts afresh, and keeps the epoch with the best dev F1."""
        spacy.util.fix_random_seed(seed)
        if self.nlp.has_pipe("ner"):
            self.nlp.remove_pipe("ner")
        config = spacy.util.Config(self.nlp.get_factory_meta("ner").default_config).copy()
        config["model"]["tok2vec"]["pretrained_vectors"] = True
        recogniser = self.nlp.add_pipe("ner", config={"model": config["model"]})
        posts, judges = self.examples(train), self.examples(dev)
        optimizer = self.nlp.initialize(lambda: posts)
        scores: list[float] = []
        best, waited = b"", 0
        while waited < max(PATIENCE[0], PATIENCE[1] * BATCH / len(posts)):
            random.shuffle(posts)
            for start in range(0, len(posts), BATCH):
                self.nlp.update(posts[start : start + BATCH], sgd=optimizer, drop=0.1)
            pairs = [Example(found, gold.reference) for found, gold in zip(self.tagged(judges), judges, strict=True)]
            score = recogniser.score(pairs)["ents_f"]
            waited += 1
            if score > max(scores, default=-1):
                best, waited = recogniser.to_bytes(exclude=["vocab"]), 0
            scores.append(score)
        recogniser.from_bytes(best, exclude=["vocab"])

    def predict(self, gold: Path, output: Path) -> None:
        """Writes the posts of `gold` with its own tags."""
        posts = (
            "".join(f"{token}\t{f'{token.ent_iob_}-{token.ent_type_}' if token.ent_type else 'O'}\n" for token in post)
            for post in self.tagged(self.examples(gold))
        )
        output.write_text("\n".join(posts))
