from graftwise import Study


def test_a_run_that_was_moved_with_its_table_finds_it(quick, patients, tmp_path):
    (data := tmp_path / "here/data").mkdir(parents=True)
    patients().to_csv(data / "table.csv", index=False)
    quick(data / "table.csv").save(tmp_path / "here/run")
    moved = (tmp_path / "here").rename(tmp_path / "there")
    assert Study(moved / "run/study.toml").data.samefile(moved / "data/table.csv")
    assert "table.csv" not in (moved / "run/study.toml").read_text("utf-8")
