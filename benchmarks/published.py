"""Keep the tables of docs/evidence.md, each of which stands between two comments."""

import argparse
from pathlib import Path

PAGE = Path(__file__).resolve().parents[1] / "docs/evidence.md"


def arguments(description: str, names: list[str]) -> argparse.ArgumentParser:
    def chosen(text: str) -> list[str]:
        if unknown := set(text.split(",")) - set(names):
            raise argparse.ArgumentTypeError(f"{unknown.pop()} is not one of {', '.join(names)}")
        return text.split(",")

    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--only", type=chosen, default=names, metavar="NAME,...")
    parser.add_argument("--dry", action="store_true", help="print, and leave the page as it is")
    return parser


def publish(table: str, cells: list[str], key: int, dry: bool = False) -> None:
    """Print a row, and put it in place of the one whose first `key` cells are the same."""
    row, start = f"| {' | '.join(cells)} |", f"| {' | '.join(cells[:key])} |"
    print(row, flush=True)
    if dry:
        return
    lines = PAGE.read_text(encoding="utf-8").split("\n")
    first, last = lines.index(f"<!-- {table} -->"), lines.index(f"<!-- end of {table} -->")
    rows = [i for i in range(first, last) if lines[i].startswith("|")]
    if same := [i for i in rows if lines[i].startswith(start)]:
        lines[same[0]] = row
    else:
        kin = [i for i in rows if lines[i].startswith(f"| {cells[0]} |")]
        lines.insert((kin or rows)[-1] + 1, row)
    PAGE.write_text("\n".join(lines), encoding="utf-8")
