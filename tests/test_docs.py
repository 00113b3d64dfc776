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
                # The same command, with a fiftieth of the time or less.
                line = re.sub(
                    r"(?<=--minutes )\S+", lambda found: str(min(float(found[0]) / 50, 0.04)), line
                )
                line = line.replace("--seeds 3", "--seeds 1 --set iterations=1 --set moves=100")
                if line.startswith("study"):
                    line += " --minutes 1 --seeds 1 --set iterations=1 --set moves=500"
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
