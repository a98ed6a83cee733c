"""A large study with every analysis on, without the days that its jobs would take.

Its videos are a few bytes each. Its findings are drawn at random, its pages are copies of a real one, and
the other stored files are stand-ins, which planning never opens. The report's section on tremor is real.
"""

import re
import shutil
import sys
import time
from contextlib import chdir
from pathlib import Path

import numpy as np

from benchmarks.workflow.studies import LABELS, SNAKEMAKE, clip, new_study, timed
from pdscope.core.files import write_text
from pdscope.report.recording import write_page
from pdscope.report.section import Section
from pdscope.study.plan import Plan
from pdscope.tremor.assess import assess
from pdscope.tremor.result import Assessment

_RUN = [*SNAKEMAKE, "results/report.html"]


def figures(folder: Path, count: int, seed: int, planning_only: bool) -> dict:
    rng = np.random.default_rng(seed)
    header = f"participant,task,visit,medication,site,{LABELS}"
    new_study(folder, [b""] * count, header, [_row(number, rng) for number in range(count)])
    plan = timed([*_RUN, "--dry-run"], folder)
    real = assess(clip(seed, 0))
    with chdir(folder):
        _pretend_jobs(real, rng, {"assemble"} if planning_only else {"cohort", "assemble"})
    gather = timed(_RUN, folder)
    nothing = timed(_RUN, folder)
    assert "Nothing to be done" in nothing.output
    found = {
        "recordings": count,
        "jobs": int(re.findall(r"^total +(\d+)", plan.output, re.M)[0]),
        "planning": plan.summary(),
        "nothing_to_do": nothing.summary(),
    }
    if planning_only:
        return found
    dvc = [sys.executable, "-m", "dvc", "repro"]
    timed(dvc, folder)
    return found | {
        "dvc_nothing_to_do": timed(dvc, folder).summary(),
        "gathering": gather.summary(),
        "report_mb": round((folder / "results/report.html").stat().st_size / 1e6, 1),
        **_open(folder / "results/report.html"),
    }


def _row(number: int, rng: np.random.Generator) -> str:
    person, task, state = number // 8, ("postural", "rest")[number % 2], ("off", "on")[number // 2 % 2]
    labels = f"{rng.integers(4)},{rng.integers(4)},{('PT', 'ET', 'DT', 'FT', 'NT')[person % 5]}"
    return f"P{person},{task},{1 + number // 4 % 2},{state},S{person % 3},{labels}"


def _pretend_jobs(real: Assessment, rng: np.random.Generator, left_to_run: set[str]) -> None:
    """Store a stand-in for the product of every step, and for each file in it that is asked for."""
    plan, page = Plan.checked(), Path("page.html")
    write_page(real, page)
    sections = plan.analyses["report"].sections
    published = [each for name in plan.published for each in plan.products_behind(name)]
    for product in *(step.product for step in plan.steps.values()), *published, *sections:
        path, rule = product.path, product.step.rule
        if rule in left_to_run or path.exists():
            continue
        if rule == "measure":
            for hand in real.hands.values():
                hand.peak_amplitude_cm, hand.frequency_hz = rng.lognormal(), rng.uniform(4, 9)
            write_text(path, real.model_dump_json())
        elif rule == "page":
            write_text(path, page.read_text(encoding="utf-8"))
        else:
            write_text(path if path.suffix else path / "stand-in", "")
    for section in sections:
        if section.step.rule not in left_to_run:
            Section(name=section.path.stem, title="A stand-in", needs="nothing").save(section.path)


def _open(report: Path) -> dict:
    """The slowest of three, from asking for the file until its first screen has been painted."""
    from playwright.sync_api import sync_playwright

    seconds = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for _ in range(3):
            page, start = browser.new_page(), time.perf_counter()
            page.goto(report.as_uri(), timeout=120_000)
            page.screenshot(timeout=120_000)
            seconds.append(time.perf_counter() - start)
            dots = page.locator(".plot a").count()
            page.close()
    return {"report_dots": dots, "report_opens_s": round(max(seconds), 2)}
