"""Trains on tweebank with --device cpu and gpu in turns, and prints the GPU table of docs/results.md.

jerga must be built with the feature cuda or wgpu.
"""

import re
import tempfile

from harness import arguments, jerga, table

EPOCHS = {"embedding-attention": 4, "fast": 4, "accurate": 4, "finetune": 2}


def main() -> None:
    parser = arguments(__doc__, vectors=False)
    parser.add_argument("--encoder", default="FacebookAI/xlm-roberta-base")
    parser.add_argument("--only", nargs="+", choices=EPOCHS, default=list(EPOCHS))
    parser.add_argument("--threads", type=int, default=2)
    given, rows = parser.parse_args(), []
    for recipe in given.only:
        flags = [f"--recipe={recipe}", f"--epochs={EPOCHS[recipe]}", f"--threads={given.threads}"]
        flags += [] if recipe == "embedding-attention" else [f"--encoder={given.encoder}"]
        for device in ["cpu", "gpu"]:
            with tempfile.TemporaryDirectory() as folder:
                places = [f"--device={device}", f"--cache={folder}", "-o", f"{folder}/model.jerga"]
                ran = jerga("train", given.data / "labelled/tweebank/train.conll", *flags, *places)
            loss, speed = re.findall(r"loss (\S+).* (\S+) words/s", ran.err)[-1]
            name = re.search(r"^using (.+)", ran.err, re.MULTILINE)
            rows.append([f"`{recipe}`", name[1] if name else "CPU", round(ran.seconds), speed, loss])
    table(["recipe", "device", "seconds", "last epoch: words a second", "its loss"], rows)


if __name__ == "__main__":
    main()
