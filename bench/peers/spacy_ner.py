"""spaCy's ready pipelines, and its default entity recogniser trained on a CoNLL file, with word vectors."""

import random
import sys
from pathlib import Path

import spacy
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.vectors import Vectors

from peers import Entity, read, time_tagging, write

BATCH = 32
TAGGING_BATCH = 256
# Training ends after this many epochs and this many steps with no better dev F1.
PATIENCE = (3, 60)


class SpacyPeer:
    def __init__(self, vectors: Path) -> None:
        from gensim.models import KeyedVectors

        self.nlp = spacy.blank("xx")
        table = KeyedVectors.load_word2vec_format(vectors, binary=True)
        self.nlp.vocab.vectors = Vectors(strings=self.nlp.vocab.strings, data=table.vectors, keys=table.index_to_key)

    def examples(self, path: Path) -> list[Example]:
        vocabulary = self.nlp.vocab
        return [Example(Doc(vocabulary, words), Doc(vocabulary, words, ents=tags)) for words, tags in read(path)]

    def tagged(self, examples: list[Example]) -> list[Doc]:
        return list(self.nlp.pipe((example.predicted.copy() for example in examples), batch_size=TAGGING_BATCH))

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
        predict(self.nlp, gold, output)


def predict(nlp: Language, gold: Path, output: Path) -> None:
    """Writes the posts of `gold` with the tags of `nlp`."""
    posts = [words for words, _ in read(gold)]
    docs = nlp.pipe((Doc(nlp.vocab, words) for words in posts), batch_size=TAGGING_BATCH)
    tags = [[f"{token.ent_iob_}-{token.ent_type_}".rstrip("-") for token in doc] for doc in docs]
    write(output, list(zip(posts, tags, strict=True)))


def tag(nlp: Language, posts: Path, output: Path) -> None:
    def entities(texts: list[str]) -> list[list[Entity]]:
        docs = nlp.pipe(texts, batch_size=TAGGING_BATCH)
        return [[(span.start_char, span.end_char, span.label_) for span in doc.ents] for doc in docs]

    time_tagging(posts, output, entities)


if __name__ == "__main__":
    work, name, *paths = sys.argv[1:]
    {"predict": predict, "tag": tag}[work](spacy.load(name, enable=["ner"]), *map(Path, paths))
