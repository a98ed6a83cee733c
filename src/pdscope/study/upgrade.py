"""Bring a study's own files up to this release. They are edited in place, so the user's changes stay."""

import io
import re
from collections.abc import Callable
from copy import deepcopy
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError

from pdscope.core.errors import InputError
from pdscope.core.files import write_text
from pdscope.study.files import PARAMS, PROJECT
from pdscope.study.provenance import IN_GIT

STUDY_VERSION = 2
_DVC, _REPORT = Path("dvc.yaml"), "results/report.html"
_RENAMED_RULES = {
    "severity_analyse": "severity_statistics",
    "tremor_type_model": "tremor_type_train",
    "shortform_analyse": "shortform_search",
}
_SPLIT_RULES = {"page": "measure", "magnified_poses": "poses"}  # each new rule, and the one that did its work


def is_outdated() -> bool:
    return _DVC.exists() and _version() < STUDY_VERSION


def upgrade_study() -> list[Path]:
    """The files that were changed. None is, unless all of them can be."""
    if not (PARAMS.exists() and _DVC.exists()):
        raise InputError("there is no params.yaml and dvc.yaml here; run this in a study's folder")
    if _version() == STUDY_VERSION:
        return []
    edits = dict.fromkeys(sorted(Path("profiles").glob("*/config*.yaml")), _profile)
    # dvc.yaml holds the version, and so comes last.
    edits |= {Path(".gitignore"): _gitignore, PARAMS: _params, _DVC: _stages}
    texts = {}
    for path in filter(Path.exists, edits):
        try:
            if (text := edits[path](old := path.read_text(encoding="utf-8-sig"))) != old:
                texts[path] = text
        except (YAMLError, ValueError, LookupError, TypeError, AttributeError) as error:
            raise InputError(f"{path} cannot be upgraded, so nothing was changed: {error}") from error
    for path, text in texts.items():
        write_text(path, text)
    return list(texts)


def _version() -> int:
    stated = re.search(r"study_version: *(\d+)", _DVC.read_text(encoding="utf-8-sig"))
    if stated and int(stated[1]) > STUDY_VERSION:
        raise InputError("this study was made by a later pdscope: upgrade pdscope to use it")
    return int(stated[1]) if stated else 1


def _edited(text: str, edit: Callable[[Any], object]) -> str:
    """YAML with its comments kept. If the edit changes no value, the text stays exactly as it is."""
    yaml, edited = YAML(), io.StringIO()
    yaml.preserve_quotes, yaml.width = True, 1000
    yaml.indent(mapping=2, sequence=4, offset=2)
    edit(document := yaml.load(text))
    yaml.dump(document, edited)
    return text if document == yaml.load(text) else edited.getvalue()


def _gitignore(text: str) -> str:
    line = "!/results/inputs.json\n"
    return text if line in text else re.sub(r"(?m)^(?=!/results/metrics\.json$)", line, text)


def _params(text: str) -> str:
    """DVC needs each section that a stage names, though it may be empty."""
    listed = [each for stage in _shipped_stages().values() for each in stage.get("params", [])]
    names = [each for each in listed if isinstance(each, str)]
    return _edited(text, lambda params: [params.setdefault(name, {}) for name in names])


def _profile(text: str) -> str:
    def edit(profile: Any) -> None:
        if profile.get("nolock"):  # the default profile, or a copy of it
            profile.setdefault("force-use-threads", True)
        if isinstance(threads := profile.get("set-threads"), dict):
            threads.pop("tremor_type_train", None)  # they were for all folds, and a job now has one
        for by_rule in (profile.get(option) for option in ("set-resources", "set-threads")):
            for new, old in _SPLIT_RULES.items():
                if isinstance(by_rule, dict) and old in by_rule:
                    by_rule.setdefault(new, deepcopy(by_rule[old]))

    return _edited(re.sub("|".join(_RENAMED_RULES), lambda rule: _RENAMED_RULES[rule[0]], text), edit)


def _shipped_stages() -> Any:
    return YAML().load(PROJECT / _DVC)["stages"]


def _stages(text: str) -> str:
    """Split the one stage `report`. Each part gets the user's command, and the options of its old output."""

    def edit(document: Any) -> None:
        stages, new = document["stages"], _shipped_stages()
        old = stages["report"]
        if taken := sorted(set(stages) & set(new) - {"report"}):
            raise ValueError(f"pdscope now has a stage named {taken[0]}; rename yours")
        if not isinstance(old["cmd"], str) or old["cmd"].count(_REPORT) != 1:
            raise ValueError(f"the stage report should have one command, whose target is {_REPORT}")
        options: dict[str, Any] = dict(
            next(iter(each.items())) if isinstance(each, dict) else (each, {}) for each in old["outs"]
        )
        moved = set()
        for name, stage in new.items():
            outs = []
            for out in stage["outs"]:
                path = next(iter(out)) if isinstance(out, dict) else out
                within = [each for each in options if Path(path).is_relative_to(each)]
                moved.update(within)
                if within:
                    outs.append({path: deepcopy(options[within[0]])} if options[within[0]] else path)
                elif name == "fingerprint" or path == IN_GIT.as_posix():  # which hold only hashes
                    outs.append(out)
            stage["outs"] = outs
            stage["cmd"] = old["cmd"].replace(_REPORT, stage["cmd"].split()[1])
        report = new.pop("report")
        report["outs"] += [each for each, path in zip(old["outs"], options, strict=True) if path not in moved]
        report["deps"] += old.get("deps", [])
        report["params"] += [each for each in old.get("params", []) if each != {str(PARAMS): None}]
        old.pop("always_changed", None)
        old.update({part: report[part] for part in ("cmd", "params", "deps", "outs")})
        for place, (name, stage) in enumerate(new.items()):
            stages.insert(place, name, stage)

    header = (PROJECT / _DVC).read_text(encoding="utf-8").partition("stages:")[0]
    return _edited(re.sub(r"(?m)^# DVC keeps the versions; .*\n#.*\n#.*\n", header, text), edit)
