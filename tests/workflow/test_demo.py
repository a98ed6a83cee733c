def test_the_demo_is_marked_and_one_line_leaves_it_behind(new_study):
    study = new_study("--demo")
    study.build("dvc", "repro")
    assert study.build("snakemake") == {}
    assert study.metrics["measurement"]["generated_data"] is True
    assert study.metrics["measurement"]["truth"]["tremors_found"] >= 1
    for name in "results/report.html", f"results/{study.hands['P001', 'left']['page']}":
        assert "<strong>Generated data." in study.read(name)
    (study.path / "mine.csv").write_text("video,participant\n")
    study.set(recordings="mine.csv")
    study.build("dvc", "repro")
    assert study.metrics == {}
    assert not any(mark in study.read("results/report.html") for mark in ("enerated data", "P001", "demo:"))
    assert not [name for name in study.results() if name.startswith(("pages", "plots", "shortform/top"))]
