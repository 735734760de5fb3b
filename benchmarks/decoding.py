"""How many nearly-ASCII tables are read back exactly, when their encoding is not named.

python benchmarks/decoding.py

Each simulated table has 200 rows of numbers, and a word or phrase in one row or in twenty.
"""

import tempfile
from collections import Counter
from pathlib import Path

from graftwise import InputError
from graftwise.tables import load_table

PHRASES = {
    "utf-8": ["Köln", "≥5 µg", "간경변"],
    "utf-16": ["Köln", "≥5 µg", "간경변"],
    "cp1252": ["Zürich", "hémolysé", "µmol/L"],
    "cp1250": ["Łódź", "marskość wątroby", "játra, příjemce"],
    "cp1251": ["Москва", "цирроз печени", "сепсис"],
    "cp1253": ["Αθήνα", "κίρρωση ήπατος", "σήψη"],
    "cp1254": ["Muş", "karaciğer sirozu", "Diyarbakır"],
    "cp932": ["東京", "肝硬変", "検査なし"],
    "cp949": ["부산", "간경변", "혈소판 정상"],
    "gbk": ["北京", "肝硬化", "血小板正常"],
}


def outcome(path: Path, phrase: str, encoding: str, every: int) -> str:
    notes = [phrase if row % every == every - 1 else "ok" for row in range(200)]
    rows = [f'{row},{40 + row % 30},"{note}"\n' for row, note in enumerate(notes)]
    path.write_bytes("".join(["id,age,note\n", *rows]).encode(encoding))
    try:
        return "right" if load_table(path).text("note").tolist() == notes else "garbled"
    except InputError:
        return "refused"


def main() -> None:
    total: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "simulated.csv"
        for encoding, phrases in PHRASES.items():
            found = [(p, outcome(path, p, encoding, every)) for p in phrases for every in (200, 10)]
            total.update(result for _, result in found)
            wrong = [f"{phrase} {result}" for phrase, result in found if result != "right"]
            print(f"{encoding:8}{len(found) - len(wrong)} of {len(found)}  {'; '.join(wrong)}")
    print(dict(total))


if __name__ == "__main__":
    main()
