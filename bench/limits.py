"""Shows that time grows with the input, that memory does not, and that oversized input is refused quickly.

It makes its own input, and tags with the tiny test model unless given another.
"""

import argparse
import gzip
import random
import struct
import tempfile
from collections.abc import Callable
from pathlib import Path

from harness import JERGA, ROOT, jerga, records, run, table

CAP = 2_000_000_000


def growth(folder: Path, model: Path) -> None:
    inputs: dict[str, Callable[[int], str]] = {
        "new-hashtags.txt": lambda size: "".join(f"#tag{number}x\n" for number in range(size)),
        "new-words.txt": lambda size: "".join(f"w{number}x\n" for number in range(size)),
        "new-hashtags.conll": lambda size: "".join(f"#tag{number}x\tB-X\n\n" for number in range(size)),
        "one-post.txt": lambda size: "en Lima " * size,
        "one-post-without-spaces.txt": lambda size: "a.-'@" * size,
    }
    rows = []
    for name, make in inputs.items():
        for command in [["tag", f"--model={model}"], ["convert", "--to=conll"]]:
            runs = []
            for size in [100_000, 1_000_000]:
                (folder / name).write_text(make(size))
                runs.append(jerga(*command, folder / name, "-o", "/dev/null"))
            figures = [f"{ran.seconds:.2f} s, {ran.megabytes:.0f} MB" for ran in runs]
            rows.append([name, command[0], *figures, f"{runs[1].seconds / runs[0].seconds:.1f}"])
    table(["input", "command", "100,000 units", "1,000,000 units", "time ratio"], rows)


def refusals(folder: Path, model: Path) -> None:
    """Each file unpacks to 4 GB: an opening, then a piece over and over."""
    rows = []
    for name, opening, piece in [
        ("one-line.txt.gz", b"", b"a"),
        ("one-string.jsonl.gz", b'{"text": "', b"a"),
        ("nested.json.gz", b"", b"["),
        ("open-quote.csv.gz", b'text\n"', b"a\n"),
        ("no-blank-line.conll.gz", b"", b"a\tO\n"),
    ]:
        (folder / name).write_bytes(gzip.compress(opening) + 400 * gzip.compress(piece * (10_000_000 // len(piece))))
        ran = run(JERGA, "tag", folder / name, "--model", model, check=False, cap=CAP)
        message = ran.err.splitlines()[0].rpartition(": ")[2]
        rows.append([name, ran.status, f"{ran.seconds:.2f} s", f"{ran.megabytes:.0f} MB", message])
    table(["input", "status", "time", "memory", "message"], rows)


def large(folder: Path, model: Path) -> None:
    text = "hoy estoy en Nueva York 😂 " * 345_000
    (folder / "post.txt").write_text(text)
    ran = run(JERGA, "tag", folder / "post.txt", "--model", model, cap=CAP)
    [record] = records(ran.out)
    whole = record["text"] == text and all(text[e["start"] : e["end"]] == e["text"] for e in record["entities"])
    print(f"A post of {len(text.encode()) / 1e6:.1f} MB: {len(record['entities']):,} entities, offsets right: {whole},")
    print(f"{ran.seconds:.1f} s, {ran.megabytes:.0f} MB.")
    draw, vectors = random.Random(1), folder / "large.bin"
    row = struct.pack("<300f", *(draw.gauss() for _ in range(300)))
    with vectors.open("wb") as file:
        file.write(b"2000000 300\n")
        file.writelines(b"word%d %b\n" % (number, row) for number in range(2_000_000))
    examples = [ROOT / "examples/posts.conll", "--recipe", ROOT / "examples/tiny.toml"]
    ran = jerga("train", *examples, "--epochs=1", "--vectors", vectors, "-o", folder / "m.jerga")
    size = vectors.stat().st_size / 1e9
    print(f"Training with 2,000,000 vectors ({size:.1f} GB): {ran.seconds:.1f} s, {ran.megabytes:.0f} MB.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, default=ROOT / "crates/jerga/tests/fixtures/v1-embedding-attention.jerga")
    model = parser.parse_args().model
    with tempfile.TemporaryDirectory() as folder:
        for part in [growth, refusals, large]:
            part(Path(folder), model)


if __name__ == "__main__":
    main()
