"""Brings the corpora with open licences to the convention of docs/entity-types.md.

Where a corpus cannot say what the convention would, a token gets the tag `-`, which training takes as unknown.
"""

import random
import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from harness import Tagged, records, tagged_posts, unlabelled

UNKNOWN = "-"
NAMES_OF_TYPES = {
    "PER": "PER PERS PERSON person Artist Athlete OtherPER Politician SportsManager Scientist Cleric",
    "LOC": "LOC LOCATION location PLACE GPE HumanSettlement Facility Station OtherLOC",
    "ORG": "ORG ORGANISATION corporation group POG GRP CORP MusicalGRP SportsGRP PublicCorp PrivateCorp "
    "CarManufacturer AerospaceManufacturer",
    "PRODUCT": "product",
    "WORK": "creative-work CW VisualWork WrittenWork MusicalWork ArtWork",
    "EVENT": "EVE",
    # These are never names. A label that is not listed at all, such as MISC, is sometimes one.
    "O": "NAT TIME AnatomicalStructure Disease MedicalProcedure Symptom",
}
TYPE_OF = {name: label for label, names in NAMES_OF_TYPES.items() for name in names.split()}

# These write the sign of a handle or a hashtag as a token of its own.
SPLIT_SIGNS = ["btc", "wnut17"]
# What the corpora put in place of links and handles.
LINK = re.compile(r"URL\d+|(http|/)?TURLURL")
MASKED_HANDLE = re.compile(r"@(lmrei|USER\d*)")

# Tokens, and the type of the name that they are, or O, or UNKNOWN.
Phrase = tuple[list[str], str]


def phrases(post: Tagged) -> list[Phrase]:
    """Each name of a post, with the convention's type, and each other token."""
    found: list[Phrase] = []
    for token, tag in post:
        if tag.startswith("I-"):
            found[-1][0].append(token)
        else:
            found.append(([token], "O" if tag == "O" else TYPE_OF.get(tag[2:], UNKNOWN)))
    return found


def tagged(post: list[Phrase]) -> Tagged:
    def tag(label: str, place: int) -> str:
        return label if label in ("O", UNKNOWN) else f"{'I' if place else 'B'}-{label}"

    return [(token, tag(label, place)) for tokens, label in post for place, token in enumerate(tokens)]


def with_signs_joined(post: Tagged) -> Tagged:
    joined: Tagged = []
    for token, tag in post:
        if joined and joined[-1][0] in ("@", "#") and re.fullmatch(r"[^\W\d]\w*", token):
            sign, first_tag = joined.pop()
            joined.append((sign + token, tag if first_tag == "O" else first_tag))
        else:
            joined.append((token, tag))
    return joined


def social_post(post: Tagged) -> Tagged:
    """No corpus labels handles as the convention does, and none labels every name in a hashtag."""

    def converted(tokens: list[str], label: str) -> Phrase:
        if len(tokens) == 1 and MASKED_HANDLE.fullmatch(tokens[0]):
            return ["@user"], "O"
        if len(tokens) == 1 and LINK.fullmatch(tokens[0]):
            return ["http://t.co/a"], "O"
        is_signed = any(re.match(r"@\w" if label != "O" else r"[@#]\w", token) for token in tokens)
        return tokens, UNKNOWN if is_signed else label

    return tagged([converted(*phrase) for phrase in phrases(post)])


@cache
def usual_forms(data: Path, language: str) -> dict[str, str]:
    """How raw posts mostly write each word in the middle of a sentence, by its lower case."""
    words = Counter(word for post in unlabelled(data, language) for word in re.findall(r"(?<=[\w,] )\w+", post))
    return {word.lower(): word for word, count in reversed(words.most_common()) if count > 1}


def sentence(post: Tagged, forms: dict[str, str], language: str, *, cased: bool) -> Tagged:
    """A sentence of MultiCoNER, which is in lower case, and labels Wikipedia's links whether they are names or not."""

    # Turkish İ was put in lower case as two characters.
    post = [(token.replace("i\u0307", "i"), tag) for token, tag in post]

    def is_common(word: str) -> bool:
        return forms.get(word) == word

    def converted(tokens: list[str], label: str) -> Iterator[Phrase]:
        if label == "O":
            for word in re.findall(r"\w+(?:['’.-]\w+)*|\S", tokens[0]):
                # German nouns have capitals. Elsewhere, a word that has one may be a name that was not linked.
                is_noun = language == "de" and len(word) > 5 and not re.search("(en|te|er|es|em|ig|ch|nd|rt)$", word)
                form = forms.get(word, word.capitalize() if is_noun else word)
                yield [form if cased else word], UNKNOWN if form != word and language != "de" else "O"
            return
        is_known_name = language != "de" and not is_common(tokens[0]) and tokens[0] in forms
        is_doubtful = len(tokens) == 1 and label in ("ORG", "WORK") and not is_known_name
        if label == UNKNOWN or is_doubtful or (len(tokens) < 3 and all(map(is_common, tokens))):
            yield [forms.get(word, word) if cased else word for word in tokens], UNKNOWN
        elif cased:
            is_small = [place > 0 and len(word) < 4 and is_common(word) for place, word in enumerate(tokens)]
            yield [word if small else word.capitalize() for word, small in zip(tokens, is_small, strict=True)], label
        else:
            yield tokens, label

    (first, tag), *rest = tagged([part for phrase in phrases(post) for part in converted(*phrase)])
    return [(first[0].upper() + first[1:] if cased else first, tag), *rest]


def wojood(data: Path) -> Iterator[Tagged]:
    """Its outermost names. It also calls `the government` an ORG, and a country where that acts."""
    for post in records((data / "spans/wojood/train.jsonl").read_text()):
        words = [word for word in re.finditer(r"\S+", post["text"]) if word[0] != "$#$"]
        tags = ["O"] * len(words)
        for name in sorted(post["entities"], key=lambda name: name["start"] - name["end"]):
            places = [place for place, word in enumerate(words) if name["start"] <= word.start() < name["end"]]
            label = "MISC" if name["label"] == "ORG" and len(places) == 1 else name["label"]
            is_name = label in ("PERS", "ORG", "GPE", "LOC", "FAC", "EVENT", "PRODUCT", "WEBSITE", "MISC")
            if is_name and all(tags[place] == "O" for place in places):
                for place in places:
                    tags[place] = f"{'B' if place == places[0] else 'I'}-{label}"
        yield social_post([(word[0], tag) for word, tag in zip(words, tags, strict=True)])


def posts_of(data: Path, corpus: str, split: str = "train", most: int | None = None) -> list[Tagged]:
    """At most that many posts of a split, picked at random. A larger sample holds a smaller one."""
    posts = list(wojood(data)) if corpus == "wojood" else tagged_posts(data / f"labelled/{corpus}/{split}.conll")
    posts = random.Random(0).sample(posts, len(posts))[:most]
    if corpus.startswith("multiconer"):
        language = corpus[-2:]
        forms = usual_forms(data, language)
        return [sentence(post, forms, language, cased=number % 3 > 0) for number, post in enumerate(posts)]
    if corpus in SPLIT_SIGNS:
        posts = list(map(with_signs_joined, posts))
    return posts if corpus == "wojood" else list(map(social_post, posts))
