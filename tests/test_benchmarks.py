import runpy
from pathlib import Path

PUBLISHED = Path(__file__).resolve().parents[1] / "benchmarks/published.py"


def test_a_measurement_replaces_its_own_row_and_nothing_else(tmp_path):
    publish = runpy.run_path(str(PUBLISHED))["publish"]
    publish.__globals__["PAGE"] = page = tmp_path / "page.md"
    text = "| a | 1 | other |\n<!-- t -->\n| x | y | z |\n{}\n<!-- end of t -->\n"
    page.write_text(text.format("| a | 1 | old |\n| b | 1 | kept |"))
    publish("t", ["a", "1", "new"], 2)
    publish("t", ["a", "10", "added"], 2)
    publish("t", ["b", "1", "unsaved"], 2, dry=True)
    assert page.read_text() == text.format("| a | 1 | new |\n| a | 10 | added |\n| b | 1 | kept |")
