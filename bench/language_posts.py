"""Makes the posts that the model of languages learns from: raw posts, alone and spliced together.

A post is taken to be in its file's language, but for its names, which a model finds, and for its English words, which
their frequencies show.
"""

import math
import random
import re
from collections import Counter
from pathlib import Path

from harness import ROOT, Tagged, jerga, records, texts_of, unlabelled
from model_labels import corpus_letters, letters

RAW = {"en": 16_000, "es": 10_000, "hi-Latn": 9000, "ar": 3000} | dict.fromkeys(["fr", "de", "pt", "nl", "tr"], 4000)
# No raw post in these is open.
CORPORA = {"it": "xlime-it", "id": "nergrit", "fa": "parstwiner"}
CORPUS_POSTS = 3500
ARABIZI = "ar-Latn"
# The model-written posts start with these, which are Arabizi with some French, and then with some English.
WRITTEN_ARABIZI = {"fr": slice(0, 280), "en": slice(280, 346)}
TRANSLITERATED = 2500
SPLICED = 30_000
# Pairs that are often mixed, besides any language with English.
NEIGHBOURS = [(ARABIZI, "fr"), (ARABIZI, "fr"), ("ar", "fr"), ("tr", "de"), ("tr", "nl"), ("es", "pt"), ("ar", ARABIZI)]
SURE_NAME = 0.6

# The Latin spellings of each Arabic letter.
SPELLING_PAIRS = (
    "ا=a أ=a,2a إ=i,e آ=a ب=b ت=t ث=th,t ج=j,g,dj ح=7,h خ=kh,5 د=d ذ=d,z ر=r ز=z س=s ش=ch,sh ص=s ض=d,dh ط=t ظ=d,z "
    "ع=3,3,a غ=gh ف=f ق=9,k,q,2 ك=k ل=l م=m ن=n ه=h ة=a و=ou,w,o ي=i,y,e ى=a ء=2, ؤ=o ئ=e"
)
SPELLINGS = dict(pair.split("=") for pair in SPELLING_PAIRS.split())


def transliterated(post: str, chance: random.Random) -> str:
    """Arabic script leaves out short vowels, so they are guessed."""

    def word(match: re.Match[str]) -> str:
        latin = ""
        for letter in match[0]:
            sound = chance.choice(SPELLINGS.get(letter, "").split(","))
            needs_vowel = latin and sound and not re.search("[aeiou]", latin[-1] + sound[0])
            latin += (chance.choice("aaaeei") if needs_vowel and chance.random() < 0.6 else "") + sound
        return latin

    return re.sub("[\u0621-\u0652]+", word, re.sub(r"[#@]\S+", "", post))


class Frequencies:
    def __init__(self, posts: list[str]) -> None:
        self.counts = Counter(word for post in posts for word in re.findall(r"[\w']+", post.lower()))
        self.total = self.counts.total()

    def of(self, word: str, floor: float) -> float:
        return max(self.counts[word], floor) / self.total


def guest_words(words: list[str], host: Frequencies, guest: Frequencies, *, mixes_often: bool) -> list[bool]:
    """Which of a post's words are of the guest language: the best path of a chain with a cost for each switch."""
    lenience, switch = (30.0, 0.4) if mixes_often else (1.0, 2.5)

    def evidence(word: str) -> float:
        ratio = guest.of(word, 0.02) / host.of(word, 1)
        # A short word that both have, such as `me`, goes with its neighbours.
        is_shared = len(word) <= 3 and 1 / 40 < ratio < 3
        return 0.0 if is_shared else max(-4.0, min(4.0, math.log(lenience * ratio)))

    paths: list[tuple[float, list[bool]]] = [(0.0, []), (-switch, [])]
    for word in words:
        best = [max(paths[is_guest], (paths[not is_guest][0] - switch, paths[not is_guest][1])) for is_guest in (0, 1)]
        paths = [(best[0][0], [*best[0][1], False]), (best[1][0] + evidence(word.lower()), [*best[1][1], True])]
    return max(paths[0], (paths[1][0] - switch, paths[1][1]))[1]


class Maker:
    def __init__(self, data: Path, folder: Path, tagger: Path) -> None:
        self.data, self.folder, self.tagger = data, folder, tagger
        self.chance = random.Random(1)
        self.guests = {language: Frequencies(unlabelled(data, language)) for language in ["en", "fr"]}

    def with_names(self, posts: list[str], language: str) -> list[Tagged]:
        """Each word has `language`, unless it is in a name."""
        path = self.folder / "language-posts.txt"
        path.write_text("".join(post + "\n" for post in posts if post.strip()))
        flags = ["--from=lines", "--model", self.tagger, "--types=PER,LOC,ORG,PRODUCT", f"--min-score={SURE_NAME}"]
        tagged = records(jerga("tag", path, *flags, "--no-hashtags", "--to=huggingface").out)

        def tag(token: str, name: str) -> str:
            is_word = re.search(r"[^\W\d_]", token) and not re.match(r"[#@&]|\w+://|RT$|URL|TURL", token)
            return language if is_word and name == "O" else "O"

        return [
            [(token, tag(token, name)) for token, name in zip(post["tokens"], post["ner_tags"], strict=True)]
            for post in tagged
        ]

    def labelled(self, posts: list[str], language: str, guest: str = "en") -> list[Tagged]:
        tagged = self.with_names(posts, language)
        if language == guest:
            return tagged
        host = Frequencies(posts)
        for post in tagged:
            places = [place for place, (_, tag) in enumerate(post) if tag != "O"]
            words = [post[place][0] for place in places]
            found = guest_words(words, host, self.guests[guest], mixes_often=language.endswith("Latn"))
            for place, word, is_guest in zip(places, words, found, strict=True):
                is_latin = not re.search("[\u0600-\u06ff]", word)
                post[place] = (word, guest if (is_latin if language in ("ar", "fa") else is_guest) else language)
        return tagged

    def monolingual(self) -> dict[str, list[Tagged]]:
        taken = corpus_letters(self.data)
        posts = {}
        for language, count in RAW.items():
            distinct = {letters(post): post for post in unlabelled(self.data, language)}
            unseen = [post for key, post in distinct.items() if key not in taken]
            posts[language] = self.labelled(self.chance.sample(unseen, count), language)
        for language, corpus in CORPORA.items():
            posts[language] = self.labelled(
                texts_of(self.data / f"labelled/{corpus}/train.conll")[:CORPUS_POSTS], language
            )
        arabic = self.chance.sample(unlabelled(self.data, "ar"), TRANSLITERATED)
        posts[ARABIZI] = self.with_names([transliterated(post, self.chance) for post in arabic], ARABIZI)
        written = [post["text"] for post in records((ROOT / "bench/labels/written.jsonl").read_text())]
        for guest, part in WRITTEN_ARABIZI.items():
            posts[ARABIZI] += 6 * self.labelled(written[part], ARABIZI, guest)
        return posts

    def spliced(self, posts: dict[str, list[Tagged]]) -> Tagged:
        """The start of a post, and then a few words or the rest of one in another language."""
        pick = self.chance
        others = [language for language in posts if language != "en"] + ["es"] * 6 + ["hi-Latn"] * 3
        pair = pick.choice(NEIGHBOURS) if pick.random() < 0.2 else ("en", pick.choice(others))
        first, second = (pick.choice(posts[language]) for language in pick.sample(pair, 2))
        cut, start = pick.randint(0, min(len(first), 12)), pick.randrange(len(second))
        if pick.random() < 0.5:
            return first[:cut] + second[start : start + pick.choice([1, 1, 2, 3, 4])] + first[cut : cut + 10]
        return first[:cut] + second[start : start + 12]

    def posts(self) -> list[Tagged]:
        by_language = self.monolingual()
        posts = [post for own in by_language.values() for post in own]
        posts += [self.spliced(by_language) for _ in range(SPLICED)]

        def retyped(post: Tagged) -> Tagged:
            is_lower = self.chance.random() < 0.3
            return [(token.lower() if is_lower else token, tag if tag == "O" else f"I-{tag}") for token, tag in post]

        return [retyped(post) for post in posts if post]
