"""Tags the same posts as JSON lines, as zstd, as Parquet and as one Telegram file, and prints the time and memory."""

import gzip
import itertools
import json
import tempfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from harness import arguments, jerga, middle, table


def write_files(texts: list[str], folder: Path) -> list[Path]:
    """Every file has the same fields, but that Telegram calls the author `from`."""
    rows = [{"id": n, "date": "2024-05-04T10:02:00", "author": "a", "text": text} for n, text in enumerate(texts)]
    lines = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode()
    paths = [folder / name for name in ["posts.jsonl", "posts.jsonl.zst", "posts.parquet", "result.json"]]
    paths[0].write_bytes(lines)
    paths[1].write_bytes(pa.compress(lines, "zstd", asbytes=True))
    pq.write_table(pa.Table.from_pylist(rows), paths[2])
    for row in rows:
        row["type"] = "message"
        row["from"] = row.pop("author")
    paths[3].write_text(json.dumps({"name": "a", "messages": rows}, ensure_ascii=False, indent=1))
    return paths


def main() -> None:
    parser = arguments(__doc__, vectors=False)
    parser.add_argument("--posts", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=3)
    given = parser.parse_args()
    posts = gzip.decompress((given.data / "unlabelled/en.txt.gz").read_bytes()).decode().split("\n")
    texts = list(itertools.islice(itertools.cycle(filter(str.strip, posts)), given.posts))
    with tempfile.TemporaryDirectory() as folder:
        paths = write_files(texts, Path(folder))
        rounds = [[jerga("tag", path, "-o", "/dev/null") for path in paths] for _ in range(given.rounds)]
    rows = [
        [
            path.name,
            middle([runs[number].seconds for runs in rounds]),
            middle([runs[number].seconds / runs[0].seconds for runs in rounds], ".2f"),
            f"{max(runs[number].megabytes for runs in rounds):.0f}",
        ]
        for number, path in enumerate(paths)
    ]
    table(["file", "seconds", "times as long as JSON lines", "MB"], rows)


if __name__ == "__main__":
    main()
