"""A commit identifies its data, even where the sheet lies outside the study."""


def test_an_older_commit_says_which_inputs_differ_and_gives_its_sheet_back(new_study, tmp_path):
    sheet, first = tmp_path / "sheet.csv", "video,participant\na.mp4,P1\nb.mp4,P2\n"
    for name in "a.mp4", "b.mp4":
        (tmp_path / name).write_text(name)
    sheet.write_text(first)
    study = new_study("--sheet", sheet)
    study.build("dvc", "repro")
    older = study.commit()
    assert "P2" not in study.run("git", "show", older).stdout

    sheet.write_text(first.replace("P2", "P3"))
    (tmp_path / "a.mp4").write_text("filmed again")
    study.build("dvc", "repro", "shortform")
    study.commit()
    assert "the inputs differ" in study.run("pdscope", "check").stderr  # from those of the committed report

    study.run("git", "checkout", older)
    for command in ("dvc", "repro"), ("snakemake",):
        study.build(*command)
        assert study.said.count(f"the inputs differ from those of commit {older[:7]}") == 1
        assert "new or changed: sheet.csv, a.mp4; 2 of its 3 files" in study.said
    advice = study.said.partition("run: ")[2].splitlines()[0]
    study.run(*advice.replace("FOLDER", "then").split())
    assert study.read("then/sheet.csv") == first
    assert "its videos,b.mp4," in study.read("then/files.csv")
    study.commit()
    assert "differ" not in study.run("pdscope", "check").stderr

    study.set(recordings="results/store/inputs/sheet.csv", videos=str(tmp_path))
    assert "copy the sheet out" in study.run("snakemake", check=False).stderr
