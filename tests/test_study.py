"""`study`, on games whose answers are known."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from conftest import TINY
from fastapi.testclient import TestClient
from filelock import FileLock
from hypothesis import given
from hypothesis import strategies as st

from sparring import SparringError, load_game, study
from sparring.apps.study import conduct
from sparring.apps.study.estimates import Mean, mean_of, pooled
from sparring.apps.study.findings import findings_of
from sparring.apps.study.move_kinds import MoveKinds
from sparring.apps.study.outcomes import tension_of
from sparring.apps.study.traces import TracedGames, Venue
from sparring.apps.study.variant import Variant
from sparring.data import Batch
from sparring.play.player import RandomPlayer
from sparring.rules.results import WIN_OR_LOSE
from sparring.runs.folder import Run
from sparring.web.application import application
from sparring.web.catalogue import Catalogue

FLAWED, SUBTRACTION = (Path(__file__).with_name(n) for n in ("flawed.py", "subtraction.py"))
WORK = {"iterations": 6, "moves": 6000, "batch_size": 128, "features": 32, "width": 32}
SETTLED = WORK | {"iterations": 40, "moves": 3000}


@pytest.fixture(scope="module", autouse=True)
def short_searches():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("sparring.learn.agent.SIMULATIONS", 16)
        yield


def heaps(out, *values, **more):
    return study(SUBTRACTION, None, out, vary={"heap": values}, settings=TINY, quiet=True, **more)


@pytest.fixture(scope="module")
def fair(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fair")
    return study(FLAWED, None, folder, seeds=3, settings=SETTLED, quiet=True)


@pytest.mark.slow
def test_a_fair_game_has_no_finding_and_its_figures_are_right(fair):
    [variant] = fair.variants
    assert variant.findings == []
    totals = np.convolve(np.convolve([1] * 4, [1] * 4), [1] * 4) / 64  # of three perfect turns
    assert variant.draws == pytest.approx(totals @ totals, abs=0.03)
    assert variant.mean_length == 6
    assert all(low < 0.5 < high < low + 0.12 for low, high in variant.seat_intervals)


@pytest.mark.parametrize(
    ("flaw", "kind", "words"),
    [
        ("winner", "dominant", "“<b>comet</b>” always wins"),
        ("dead", "dead", "“<b>comet</b>” is dead"),
        ("edge", "unfair", "the second seat scores 5"),
        ("stall", "stalling", "a way to stall"),
    ],
)
@pytest.mark.slow
def test_a_planted_flaw_is_found(tmp_path, flaw, kind, words):
    work = SETTLED if flaw == "edge" else WORK  # since it is too small to trust before that
    done = study(FLAWED, None, tmp_path, seeds=3, settings=work | {"flaw": flaw}, quiet=True)
    found = dict(zip(done.variants[0].kinds, done.variants[0].findings, strict=True))
    assert words in found[kind]
    assert "<b>comet" not in done.page.read_text("utf-8")


def test_leduc_has_its_known_value(sparring):
    code, output, _ = sparring("study", "leduc-poker", "--seeds=2", "--set=iterations=9", "--json")
    line = json.loads(output)
    assert code == 0
    assert line["seat_results"] == pytest.approx([-0.085606, 0.085606], abs=0.001)
    assert line["kinds"] == ["unfair"]
    assert sum(line["seat_scores"]) == pytest.approx(1)
    assert Path(line["page"]) == Path("runs/leduc-poker-study/study.html")


def test_losing_heaps_are_found_and_a_study_resumes(tmp_path, monkeypatch):
    examined, examine = [], conduct.examine

    def counted(run, game, *rest):
        if (game.options["heap"], examined) == (8, [7]):
            examined.append("stop")
            raise KeyboardInterrupt
        examined.append(game.options["heap"])
        return examine(run, game, *rest)

    monkeypatch.setattr(conduct, "examine", counted)
    with pytest.raises(KeyboardInterrupt):
        heaps(tmp_path, 7, 8, seeds=1)
    done = heaps(tmp_path, "7", np.int64(8), 9, "09")
    assert examined == [7, "stop", 8, 9]
    assert [each.options["heap"] for each in done.variants] == [7, 8, 9]
    assert [each.seat_scores for each in done.variants] == [[1, 0], [0, 1], [1, 0]]
    seven, eight, nine = (each.findings[0] for each in done.variants)
    assert "The second seat has a forced win, which search has proved." in eight
    assert (seven[-4:], nine[-4:]) == ("“3”.", "“1”.")
    origins = [Run(path).record().origins for path in sorted(tmp_path.glob("runs/*/seed-0"))]
    assert origins == [{}, {"from": "seed-0"}, {"from": "seed-0"}]


def test_seeds_that_disagree_or_still_improve_give_no_verdict(fair):
    def findings(edges, gain, by_search=0.5):
        files = sorted(fair.page.parent.glob("runs/*/*.json"))
        seeds = [conduct._Examined.model_validate_json(file.read_text()).report for file in files]
        for seed, edge in zip(seeds, edges, strict=True):
            means = {"first": Mean(edge, 0.01), "second": Mean(-edge, 0.01)}
            seed.figures["strongest edge"] = seed.figures["strongest result"] = means
            seed.figures["beats"]["trained against half-trained"] = Mean(gain, 0.01, True)
            seed.figures["beats"]["searching against trained"] = Mean(by_search, 0.01, True)
        return [text for _, text, _ in findings_of(Variant(load_game(FLAWED), {}, seeds), 5)]

    [doubt] = findings([0.94, -0.14, 0.5], 0.5)
    assert "the seeds disagree, giving the first seat from 43% to 97%" in doubt
    assert "20 minutes" in doubt
    [doubt] = findings([0.1, 0.1, 0.1], 0.8)
    assert "still improving fast" in doubt
    [doubt] = findings([0.1, 0.1, 0.1], 0.5, by_search=0.8)
    assert "much to learn" in doubt
    assert "is unfair" in findings([0.1, 0.1, 0.1], 0.5)[0]


@pytest.mark.parametrize("spread", [0, 0.2])
def test_intervals_cover_the_truth_whether_or_not_seeds_differ(spread):
    random = np.random.default_rng(0)
    studies = random.normal(0, spread, (400, 4, 1)) + random.choice([-1, 1], (400, 4, 200))
    estimates = [pooled(list(map(mean_of, seeds))) for seeds in studies]
    assert 0.93 < np.mean([each.low < 0 < each.high for each in estimates]) < 1


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(1, 9)), min_size=1), st.integers(2, 5))
def test_turns_of_one_game_are_no_more_evidence_for_being_many(games, times):
    totals, counts = np.array(games).T
    assert mean_of(times * totals, times * counts) == pytest.approx(mean_of(totals, counts))


def test_tension_is_counted_from_the_forecasts():
    forecasts = np.array([0, -0.6, 0.05, 0.3, 0.9, 0.5, 0.5, 0.5])  # of the first seat
    turns = Batch(game=[0] * 5 + [1] * 3, value=np.column_stack([forecasts, -forecasts]))
    tension = tension_of(TracedGames(Batch(scores=[[1.0, -1.0]] * 2), turns), spread=1)
    values = {name: mean.value for name, mean in tension.items()}
    assert values == pytest.approx({"lead changes": 0.5, "comebacks": 0.5, "settled": 0.6 / 2})


def test_among_many_moves_only_words_are_kinds():
    game = load_game("go")
    trace = Venue(game, WIN_OR_LOSE, 0).self_play(RandomPlayer(game), seconds=0)
    assert MoveKinds(game, trace.turns).names == ["pass"]


@pytest.mark.parametrize("game", ["negotiation", "2048", "goofspiel", "checkers"])
def test_every_kind_of_game_can_be_studied(tmp_path, monkeypatch, game):
    monkeypatch.setattr("sparring.apps.study.traces._FIXED_GAMES", 16)
    work = {"iterations": 1, "moves": 3000}
    [variant] = study(game, None, tmp_path, seeds=1, settings=work, quiet=True).variants
    assert len(variant.seat_scores) == load_game(game).seats
    assert "one seed cannot show" in variant.findings[-1]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--seeds=101 --vary=target=1,2 --minutes=60", "202 runs (101 seeds for each of 2"),
        ("--seeds=10 --minutes=0.1", "gives it 0.6. Give --minutes 0.4 or more"),
        ("--seeds=0", "1 seed or more"),
        ("--minutes=nan", "minutes"),
        ("--seed=-1", "seed"),
        ("--vary=targte=1,2", "Did you mean 'target'?"),
        ("--vary=target", "KEY=V1,V2"),
        ("--vary=target=", "one value or more"),
        ("--vary=target=1,2 --set=target=3", "no --set"),
        ("--vary=target=10,lots", "target='lots'"),
        ("--set=seed=3", "Use --seed"),
        ("--set=widht=3", "Did you mean 'width'?"),
    ],
)
def test_a_study_that_cannot_be_done_is_refused_and_leaves_nothing(
    sparring, tmp_path, flags, cause
):
    code, _, errors = sparring("study", "pig", *flags.split())
    assert (code, cause in errors) == (2, True), errors
    assert not list(tmp_path.iterdir())


def test_a_folder_that_is_taken_is_left_alone(fair, tmp_path):
    (tmp_path / "study.html").write_text("mine")
    with pytest.raises(SparringError, match="holds other things"):
        heaps(tmp_path, 5)
    with pytest.raises(SparringError, match="is a study of suits"):
        heaps(fair.page.parent, 5)
    with FileLock(fair.page.with_name(".lock")), pytest.raises(SparringError, match="Another"):
        study(FLAWED, out=fair.page.parent, quiet=True)


def test_the_server_shows_a_study_apart_from_itself(fair, tmp_path, monkeypatch):
    shutil.copytree(fair.page.parent, tmp_path / "runs/suits")
    monkeypatch.chdir(tmp_path)
    for given_folders in ([], [Path("runs/suits")]):
        client = TestClient(application(Catalogue(given_folders), []), "http://localhost")
        assert client.get("/api/studies").json() == ["runs/suits"]
        assert client.get("/api/runs").json() == []
        page = client.get("/api/study", params={"name": "runs/suits"})
        assert page.content == fair.page.read_bytes()
        assert page.headers["Content-Security-Policy"].startswith("sandbox")
        assert client.get("/api/study", params={"name": fair.page.parent}).status_code == 404


def test_the_page_fits_a_phone_and_steps_through_a_game(fair, browser):
    with browser.new_page(viewport={"width": 360, "height": 740}) as page:
        page.goto(fair.page.as_uri())
        page.get_by_text("Step through one of their games").click()
        for button in ("Next", "Next", "Back"):
            page.get_by_role("button", name=button).click()
        assert page.locator("figure:visible").inner_text().startswith("2. The second seat plays")
        assert page.get_by_role("rowheader", name="<b>comet</b>").count() > 0
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
