"""Trains the default recipes on each corpus, and prints the recipes table of docs/results.md.

Models are kept in --models, and a run that is there already is not repeated.
"""

from harness import arguments, table
from runs import Runs, figure, options

RAW_POSTS = 30_000


def main() -> None:
    parser = arguments(__doc__, vectors=False)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    given = options(parser, ["tweebank", "wnut16", "wnut17", "calcs-engspa"])
    runs, rows = Runs(given), []
    for corpus in given.only:
        train, languages = runs.split(corpus, "train"), ["en", "es"] if corpus == "calcs-engspa" else ["en"]
        fast, accurate = (
            runs.train(f"{corpus}-{recipe}", given.seeds, train, "--recipe", recipe) for recipe in ["fast", "accurate"]
        )
        raw = [f"--unlabelled={given.data / 'unlabelled' / language}.txt.gz" for language in languages]
        taught = [accurate[0], *raw, f"--max-posts={RAW_POSTS}", "--train", train]
        students = runs.train(f"{corpus}-student", given.seeds, *taught, command="distill")
        gold = runs.split(corpus, given.split)
        rows.append([corpus, *(figure(runs.scores(gold, models)) for models in [accurate, fast, students])])
    table(["corpus", "accurate", "fast", "distilled"], rows)


if __name__ == "__main__":
    main()
