"""The examples of docs/python.md run, and hold."""

import re
import shutil

import support


def test_the_page_runs(tmp_path, monkeypatch):
    shutil.copytree(support.ROOT / "sql" / "warehouse", tmp_path / "warehouse")
    monkeypatch.chdir(tmp_path)
    page = (support.ROOT / "docs" / "python.md").read_text()
    names = {}
    exec("".join(re.findall(r"^```python\n(.*?)^```", page, re.DOTALL | re.MULTILINE)), names)
    names["prices"].refresh()
    assert names["prices"].read().count() == 8
