"""Every example in the README and the docs runs, and prints what it shows."""

import doctest
import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
    if "```" in page.read_text()
]


def fixed_work(command):
    """A little of it in place of the minutes, so that no result depends on the machine's speed."""
    if "study" in command or "--seeds" in command:
        return " --minutes 1 --seeds 1 --set iterations=1 --set moves=300"
    if "boxes.py" in command:  # its page says how strong it gets
        return " --set iterations=8 --set moves=4000"
    return " --set iterations=1 --set moves=1000"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, sparring):
    session = {}
    for language, name, code in re.findall(
        r"^```(\w+) ?(\S*)\n(.*?)^```", page.read_text(), re.M | re.S
    ):
        if name or language in ("python", "pdn"):  # a file, or its next part
            with Path(name or code.split()[1].rstrip(",")).open("a") as file:
                file.write(code)
        elif language == "pycon":
            example = doctest.DocTestParser().get_doctest(code, session, page.name, None, 0)
            assert not doctest.DocTestRunner().run(example, clear_globs=False).failed
            session = example.globs
        elif language == "sh":
            for line in re.findall(r"^sparring (.*)", code, re.M):
                if "--minutes" in line or line.startswith("study"):
                    line += fixed_work(line)
                exit_code, _, errors = sparring(*shlex.split(line, comments=True))
                assert exit_code == 0, errors


def test_links_between_pages_lead_somewhere():
    links = [
        page.parent / target
        for page in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]
        for target in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text())
    ]
    assert links
    assert [link for link in links if not link.exists()] == []
