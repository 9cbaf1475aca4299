import runpy
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[1] / "docs"


@pytest.mark.parametrize("name", ["datasets.md", "commands.md", "spec.md"])
def test_a_generated_page_is_current(name):
    expected = runpy.run_path(str(DOCS / "generate_datasets.py"))["page"](name)
    assert (DOCS / name).read_text(encoding="utf-8") == expected, "Run python docs/generate_datasets.py"
