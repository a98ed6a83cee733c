"""One study with every section, made of awkward names and tagged videos, and run without a network."""

import base64
import csv
import re
import shutil
import subprocess
import sys
import zipfile

import av
import cv2
import numpy as np
import pytest

from pdscope.synthetic.render import render
from pdscope.synthetic.scene import Camera, Rhythm, Scene, Tremor

MARKUP = "<img src=x onerror=alert(1)></text></svg><marquee>"
PEOPLE = [
    f"={MARKUP}",
    "+$(touch pwned)`touch pwned`",
    "@../../../pwned",
    "-'; touch pwned; '",
    '={wildcards}{{7*7}}"$\\x$',
    "=007,é",
]
SITES = [f"=../../pwned{MARKUP}", "-$(touch pwned) {x}"]
VIDEOS = ["=<marquee>", "-$(touch pwned)", "..pwned", "+{key} %d", "@a'b\"c;d", "pipe:1"]
ITEMS = [f"={number}{MARKUP}" for number in range(4)]
LATITUDE = "48.85837"
PLACE = {
    "location": f"+{LATITUDE}+002.29448/",
    "com.apple.quicktime.location.ISO6709": f"+{LATITUDE}+002.29448+035.000/",
    "comment": f"filmed at {LATITUDE}",
}
FACE = (255, 0, 255)  # a colour that no figure uses

# In a new namespace there is no route, not even to itself, and the kernel counts each try to find one.
COUNTED = 'PATH="$PWD/bin:$PATH" "$@" && cat /proc/net/snmp*'
ISOLATED = ("unshare", "--map-root-user", "--net", "sh", "-c", COUNTED, "sh")


def tried_connections(output):
    names, counts = (line.split() for line in output.splitlines() if line.startswith("Ip: "))
    over_ip6 = re.findall(r"Ip6OutNoRoutes\s+(\d+)", output)
    return int(counts[names.index("OutNoRoutes")]) + sum(map(int, over_ip6))


@pytest.fixture(scope="module")
def isolated():
    if not shutil.which("unshare") or subprocess.run([*ISOLATED, "true"], capture_output=True).returncode:
        return ()
    return ISOLATED


def film(folder):
    """One person under each name, with the face painted over, and tagged with a place as phones do."""
    scene = Scene(11, "raised", Tremor(Rhythm(15, 5)), seconds=3.5, camera=Camera((640, 360)), face="boxed")
    render(scene, folder / "source.mp4")
    with av.open(folder / "source.mp4") as source:
        pictures = np.array([frame.to_ndarray(format="rgb24") for frame in source.decode(video=0)])
    pictures[:, cv2.erode((pictures[0].max(axis=2) < 8).astype(np.uint8), np.ones((5, 5))) > 0] = FACE
    for number, name in enumerate(VIDEOS):
        with av.open(folder / f"{name}.mov", "w", options={"movflags": "use_metadata_tags"}) as file:
            file.metadata.update(PLACE, title=str(number))
            stream = file.add_stream(
                "libx264", 30, {"preset": "ultrafast", "crf": "16"}, width=640, height=360
            )
            stream.metadata["handler_name"] = LATITUDE
            for picture in (*pictures, None):
                file.mux(stream.encode(None if picture is None else av.VideoFrame.from_ndarray(picture)))
    assert LATITUDE.encode() in (folder / f"{VIDEOS[0]}.mov").read_bytes()


def write_table(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)


@pytest.fixture(scope="module")
def study(new_study, isolated):
    study = new_study()
    data = study.path / "data"
    film(data)
    (data / "=<marquee> broken.mov").write_text("not a video")
    columns = "video participant site visit diagnosis left_rating right_rating medication task"
    rows = [
        [
            f"{video}.mov",
            person,
            SITES[at // 3],
            f"={MARKUP}",
            ["PT", "ET"][at % 2],
            2,
            3 * (at == 0),
            "off",
            "",
        ]
        for at, (video, person) in enumerate(zip(VIDEOS, PEOPLE, strict=True))
    ]
    rows += [["=<marquee> broken.mov", *rows[0][1:]], [*rows[0][:-1], f"={MARKUP}"]]
    write_table(data / "recordings.csv", [[*columns.split(), MARKUP], *rows])
    answers = np.random.default_rng(0).integers(4, size=(30, 4)).tolist()
    write_table(
        data / "=items.csv", [["id", *ITEMS], *([PEOPLE[at % 6], *row] for at, row in enumerate(answers))]
    )
    study.set(
        report={"title": MARKUP},
        severity={"folds": 3, "models": ["conv_lstm", "measured"], "training": {"epochs": 1}},
        tremor_type={
            **{"folds": 2, "models": ["spa_pta"], "ablations": [], "keep_magnified": True},
            **{"network": {"channels": [8, 8]}, "training": {"epochs": 1}},
        },
        shortform={"training": "data/=items.csv", "length": 2},
    )
    # Where Slurm is installed, Snakemake's plugin for it runs scontrol at start, which seeks the cluster.
    (study.path / "bin").mkdir()
    (study.path / "bin/scontrol").symlink_to(shutil.which("false"))
    study.output = study.run(*isolated, "dvc", "repro").stdout
    assert {"measurement", "severity", "tremor_type", "shortform"} <= study.metrics.keys()
    return study


def pages(study):
    return [study.path / "results/report.html", *sorted(study.path.glob("results/pages/*.html"))]


@pytest.mark.optional
def test_the_study_tries_no_connection(study, isolated):
    if not isolated:
        pytest.skip("this system gives no network namespaces")
    assert tried_connections(study.output) == 0
    to_itself = "from socket import *; s = create_server(('', 0)); socket().connect_ex(s.getsockname())"
    assert tried_connections(study.run(*isolated, sys.executable, "-c", to_itself).stdout) > 0


def test_names_stay_text_in_every_page(study, tab):
    shown = ""
    for page in pages(study):
        tab.goto(page.as_uri())
        assert tab.locator("img, marquee").count() == 0, page
        shown += tab.locator("body").text_content()
        links = tab.eval_on_selector_all("a[href]", "links => links.map(a => a.getAttribute('href'))")
        for link in {link.partition("#")[0] for link in links} - {""}:
            target = (page.parent / link).resolve()
            assert target.exists() and target.is_relative_to(study.path / "results"), link
    assert all(name in shown for name in (*PEOPLE, *SITES, *VIDEOS, ITEMS[0][1:2] + MARKUP))


def test_names_reach_no_shell_and_no_path(study):
    assert list(study.path.parent.rglob("pwned*")) == []
    made = [path.relative_to(study.path) for path in (study.path / "results").rglob("*")]
    assert [path for path in made if not re.fullmatch(r"[\w./+-]+", str(path), re.ASCII)] == []


def test_names_are_no_formulas_in_any_exported_table(study):
    written = [
        path for path in study.path.glob("results/**/*.csv") if path.name != "sheet.csv"
    ]  # not the user's
    tables = {path: path.read_text(encoding="utf-8-sig") for path in written}
    named = {path.name for path, text in tables.items() if "marquee" in text or "pwned" in text}
    assert named >= {"measurements.csv", "predictions.csv", "review.csv", "magnified.csv", "top.csv"}
    for path, text in tables.items():
        cells = [cell for row in csv.reader(text.splitlines()) for cell in row]
        assert [cell for cell in cells if re.match(r"\s*([=+@]|-(?![\d.e-]+$))", cell)] == [], path


@pytest.mark.parametrize(
    "pattern", ["metrics.json", "inputs.json", "plots/*", "shortform/*", "*/*.safetensors", "../dvc.lock"]
)
def test_what_may_be_shared_names_nobody(study, pattern):
    """The first ID is also in the names of the items, which a short form does hold, after a digit."""
    needles = "=<img", "=\\u003cimg", "pwned", "{wildcards}", "=007", ".mov"
    assert all(any(needle in person for needle in needles) for person in PEOPLE)
    paths = list(study.path.glob(f"results/{pattern}"))
    assert paths
    for path in paths:
        assert [needle for needle in needles if needle.encode() in path.read_bytes()] == [], path


def test_no_output_holds_the_place(study):
    study.run("pdscope", "magnify", f"data/{VIDEOS[0]}.mov", "results/magnified.mov")
    files = [path for path in (study.path / "results").rglob("*") if path.is_file()]
    assert sum(path.suffix in {".mp4", ".mov"} for path in files) > len(VIDEOS)
    for path in files:
        contents = [path.read_bytes()]
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                contents = [archive.read(name) for name in archive.namelist()]
        for mark in (LATITUDE.encode(), LATITUDE.encode("utf-32-le"), b"ISO6709"):
            assert not any(mark in content for content in contents), path


def face_pixels(page):
    """Of all the pictures in a page, however small, the pixels that have the face's colour."""
    text = page.read_text(encoding="utf-8")
    assert not re.search(r'<(video|object|embed|iframe)|<image [^>]*href="(?!data:)', text)
    pictures = (
        cv2.imdecode(np.frombuffer(base64.b64decode(data), np.uint8), cv2.IMREAD_COLOR)
        for data in re.findall(r'data:image/(?:png|jpeg|webp);base64,([^"]+)"', text)
    )
    return sum(int((np.abs(picture - np.array(FACE)).max(axis=2) < 60).sum()) for picture in pictures)


def test_a_face_is_shown_only_on_request(study, tmp_path):
    assert [face_pixels(page) for page in pages(study)] == [0] * (len(VIDEOS) + 3)
    for name, options in ("plain", []), ("framed", ["--show-frame"]):
        study.run("pdscope", "assess", f"data/{VIDEOS[0]}.mov", "--out", tmp_path / name, *options)
        assert (face_pixels(next((tmp_path / name).iterdir())) > 0) == bool(options)
