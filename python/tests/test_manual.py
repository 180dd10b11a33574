"""The Python in the manual runs as it is written. Its own assertions check the answers."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
WITH_PYTHON = [str(page.relative_to(ROOT)) for page in PAGES if "```python" in page.read_text("utf-8")]


def test_the_pages_are_found():
    assert {"README.md", "docs/python.md"} <= set(WITH_PYTHON)


@pytest.mark.parametrize("page", WITH_PYTHON)
def test_the_code_of_a_page(page, tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    text = (ROOT / page).read_text("utf-8")
    blocks = re.findall(r"^```python\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
    assert len(blocks) == text.count("```python")
    exec(compile("\n".join(blocks), page, "exec"), {})
