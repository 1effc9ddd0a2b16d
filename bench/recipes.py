"""Trains the default recipes, and prints the tables of docs/results/recipes.md.

Models are kept in --models, and a run that is there already is not repeated. `time` needs an idle machine.
"""

from pathlib import Path

from harness import arguments, jerga, table
from runs import Runs, figure, options

CORPORA = ["tweebank", "wnut16", "wnut17", "calcs-engspa"]
RAW_POSTS = 30_000
NOISES = ["case", "spelling", "names"]


class Recipes(Runs):
    def seeds_for(self, corpus: str) -> int:
        return 1 if corpus == "calcs-engspa" else self.seeds

    def recipe(self, corpus: str, recipe: str, variant: str = "", *flags: object) -> list[Path]:
        train = self.split(corpus, "train")
        return self.train(f"{corpus}-{recipe}{variant}", self.seeds_for(corpus), train, f"--recipe={recipe}", *flags)

    def students(self, corpus: str) -> list[Path]:
        languages = ["en", "es"] if corpus == "calcs-engspa" else ["en"]
        raw = [f"--unlabelled={self.data / 'unlabelled' / language}.txt.gz" for language in languages]
        taught = [*raw, f"--max-posts={RAW_POSTS}", "--train", self.split(corpus, "train")]
        teacher = self.recipe(corpus, "accurate")[0]
        return self.train(f"{corpus}-student", self.seeds_for(corpus), teacher, *taught, command="distill")

    def f1(self, corpus: str, models: list[Path]) -> str:
        return figure(self.scores(self.split(corpus, self.scored), models))

    def row(self, corpus: str) -> list[str]:
        systems = [self.recipe(corpus, "accurate"), self.recipe(corpus, "fast"), self.students(corpus)]
        return [f"`{corpus}`", *(self.f1(corpus, models) for models in systems)]

    def precision(self) -> None:
        floats = self.recipe("tweebank", "accurate", "-f32", "--set=training.encoder.precision=f32")
        systems = {"int8": self.recipe("tweebank", "accurate"), "f32": floats}
        table(["encoder", "F1"], ([name, self.f1("tweebank", models)] for name, models in systems.items()))

    def english(self) -> None:
        models = self.recipe("tweebank", "accurate", "-roberta", "--encoder=FacebookAI/roberta-base")
        table(["encoder", "F1"], [["`FacebookAI/roberta-base`", self.f1("tweebank", models)]])

    def time(self) -> None:
        """Each recipe on two threads, with nothing in the cache."""
        rows = []
        for recipe in ["accurate", "finetune"]:
            model = self.folder / f"timed-{recipe}.jerga"
            flags = [f"--recipe={recipe}", "--threads=2", "--cache-size=0", f"--cache={self.folder / 'none'}"]
            ran = jerga("train", self.split("tweebank", "train"), *flags, "-o", model)
            rows.append([f"`{recipe}`", round(ran.seconds), round(ran.megabytes), self.f1("tweebank", [model])])
        table(["recipe", "seconds", "MB", "F1"], rows)

    def noise(self) -> None:
        """Always on dev: as it is, and in lower case."""
        dev, lowered = self.split("tweebank", "dev"), self.folder / "tweebank-dev-lowered.conll"
        lines = (line.partition("\t") for line in dev.read_text().split("\n"))
        lowered.write_text("\n".join(word.lower() + tab + tag for word, tab, tag in lines))
        systems = {"`fast`, no noise": self.recipe("tweebank", "fast", "-clean", "--set=training.noise.copies=0")}
        for kept in NOISES:
            off = (f"--set=training.noise.{noise}=0.0" for noise in NOISES if noise != kept)
            systems[f"`fast`, only `{kept}`"] = self.recipe("tweebank", "fast", f"-{kept}", *off)
        systems |= {
            "`fast`, all three (the default)": self.recipe("tweebank", "fast"),
            "`fast`, distilled": self.students("tweebank"),
            "`accurate`, no noise (the default)": self.recipe("tweebank", "accurate"),
            "`accurate`, all three": self.recipe("tweebank", "accurate", "-noisy", "--set=training.noise.copies=1"),
        }
        rows = ([name, *(figure(self.scores(gold, runs)) for gold in [dev, lowered])] for name, runs in systems.items())
        table(["system", "dev", "dev in lower case"], rows)


def main() -> None:
    given = options(arguments(__doc__, vectors=False), [*CORPORA, "precision", "english", "noise", "time"])
    recipes = Recipes(given)
    if corpora := [name for name in given.only if name in CORPORA]:
        table(["corpus", "`accurate`", "`fast`", "`fast`, distilled"], map(recipes.row, corpora))
    for name in given.only:
        if name not in CORPORA:
            getattr(recipes, name)()


if __name__ == "__main__":
    main()
