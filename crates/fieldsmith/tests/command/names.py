"""Reads result folders with Python's own parsers, and fails if a name has become more than text."""

import csv
import json
import re
import sys
import tomllib
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

PAGE = "html head meta title style body header footer h1 h2 p span div strong code details summary pre"
LISTS = "table tr th td figure img figcaption ul li a"
ATTRIBUTES = "lang charset name http-equiv content class scope alt src href"


class Report(HTMLParser):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.folder, self.tag, self.texts = folder, None, {}

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str]]) -> None:
        assert tag in f"{PAGE} {LISTS}".split(), tag
        for key, value in attrs:
            assert key in ATTRIBUTES.split(), key
            assert key != "src" or value.startswith("data:image/"), value
            assert key != "href" or self.folder in (self.folder / value).resolve().parents, value
        self.tag = tag

    def handle_data(self, data: str) -> None:
        assert not re.search(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", data), data
        self.texts.setdefault(self.tag, data)


def check(folder: Path, title: str) -> None:
    summary = json.loads((folder / "summary.json").read_text("utf-8"))
    written = {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}
    assert written == {*summary["files"], "summary.json", ".fieldsmith"}, written
    assert all(re.fullmatch(r"[a-z0-9_./]+", name) for name in written), written

    case = tomllib.loads((folder / "case.toml").read_text("utf-8"))
    assert case["title"] == title, case
    report = Report(folder)
    report.feed((folder / "report.html").read_text("utf-8"))
    assert report.texts["h1"] == report.texts["title"] == title.replace("\x1b", "\ufffd"), report.texts
    assert tomllib.loads(report.texts["pre"]) == case

    for path in folder.rglob("*.csv"):
        lines = path.read_text("utf-8").splitlines()
        assert len({len(row) for row in csv.reader(lines)}) == 1, path
        for delimiter in ",;\t":
            for cell in next(csv.reader(lines, delimiter=delimiter)):
                assert not cell.lstrip(' "').startswith(tuple("=+-@")), cell
    for path in [*folder.rglob("*.vt[iup]"), *folder.rglob("*.pvd")]:
        head, appended, _ = path.read_bytes().partition(b"<AppendedData")
        root = ElementTree.fromstring(head + (b"</VTKFile>" if appended else b""))
        assert all(entry.get("file") in written for entry in root.iter("DataSet")), path


for name in sys.argv[2:]:
    check(Path(name).resolve(), json.loads(sys.argv[1]))
