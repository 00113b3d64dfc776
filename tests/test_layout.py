"""The layout is as the manual says: one file and one line add a network or a learner."""

import ast
import re
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from toys import nim

import sparring
from sparring import match, train
from sparring.learn.registry import LEARNERS
from sparring.nets.zoo import MODELS

MANUAL = Path(__file__).parent.parent / "docs/contributing.md"
SOURCES = [path for path in Path(sparring.__file__).parent.rglob("*.py") if path.stem[0] != "_"]


@pytest.mark.parametrize("settings", [{"network": "small"}, {"learner": "copying"}], ids=str)
@pytest.mark.slow
def test_the_manuals_network_and_learner_learn_and_resume(tmp_path, monkeypatch, settings):
    for code, name in re.findall(r"```python\n(# (\S+).*?)```", MANUAL.read_text(), re.S):
        (tmp_path / name).write_text(code)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(MODELS, "small", "small:SmallModel")
    monkeypatch.setitem(LEARNERS, "copying", "copying:Copying")
    for iterations in (4, 20):
        asked = settings | {"iterations": iterations, "moves": 4000, "batch_size": 256}
        training = train("tic-tac-toe", out=tmp_path / "run", settings=asked, quiet=True)
    assert match("tic-tac-toe", [training.agent(0), "random"], 400).scores[0] > 0.8


def test_no_two_modules_or_classes_share_a_name():
    """But for the modules of games, which are laid out alike."""
    modules = Counter(path.stem for path in SOURCES if "games" not in path.parts[-3:])
    trees = (ast.parse(path.read_text("utf-8")) for path in SOURCES)
    defined = (node for tree in trees for node in tree.body if isinstance(node, ast.ClassDef))
    classes = Counter(node.name.lstrip("_") for node in defined)
    assert [name for name, count in (modules + classes).items() if count > 1] == []


def test_the_paths_that_the_manual_has_shown_are_real():
    from sparring.learn.agent import Player, find_player

    class Leftmost(Player):
        def act(self, roots):
            return np.zeros(len(roots), int)

    assert match(nim(9), [Leftmost(), find_player(nim(9), "mcts:500")]).scores[0] < 0.2
