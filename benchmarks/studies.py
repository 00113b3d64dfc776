"""Studies of games whose answers are known, with the default settings.

python benchmarks/studies.py known [GAME...]
python benchmarks/studies.py planted
python benchmarks/studies.py fair
"""

import argparse
import tempfile
import time
from pathlib import Path

from sparring import study

TESTS = Path(__file__).parent.parent / "tests"
KNOWN = {
    "tic-tac-toe": "a draw",
    "connect-four": "won by the first seat, by column 4",
    "pig": "the first seat has 53.06%",
    "leduc-poker": "the first seat loses 0.0856",
}
FLAWS = ["none", "winner", "dead", "edge", "stall"]


def show(title: str, game: str | Path, minutes: float, folder: Path, **more) -> None:
    start = time.perf_counter()
    done = study(game, minutes, folder, quiet=True, **more)
    print(f"{title} ({time.perf_counter() - start:.0f} s)")
    for variant in done.variants:
        print(" ", variant.name, *variant.findings, variant.summary[0], flush=True)


def report_known(games: list[str], minutes: float | None, folder: Path) -> None:
    for game in games or KNOWN:
        show(f"{game}: {KNOWN[game]}", game, minutes or 5, folder / game)


def report_planted(_: list[str], minutes: float | None, folder: Path) -> None:
    heaps = {"heap": range(9, 21)}
    title = "Subtraction: multiples of 4 are lost"
    show(title, TESTS / "subtraction.py", minutes or 2, folder / "heaps", vary=heaps)
    for flaw in FLAWS:  # apart, so that none starts from another's network
        settings = {"flaw": flaw}
        show(flaw, TESTS / "flawed.py", minutes or 0.5, folder / flaw, settings=settings)


def report_fair(_: list[str], minutes: float | None, folder: Path) -> None:
    rules = TESTS / "flawed.py"
    studies = (
        study(rules, minutes or 0.25, folder / str(n), seed=n, quiet=True) for n in range(20)
    )
    kinds = [kind for each in studies for kind in each.variants[0].kinds]
    print(f"Of 20 studies of a fair game, {kinds.count('unfair')} call it unfair. All: {kinds}")


def main() -> None:
    reports = {"known": report_known, "planted": report_planted, "fair": report_fair}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("report", choices=reports)
    parser.add_argument("games", nargs="*", choices=KNOWN)
    parser.add_argument("--minutes", type=float, help="for each study")
    parser.add_argument("--out", help="a folder to keep the studies in")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        reports[arguments.report](arguments.games, arguments.minutes, Path(arguments.out or folder))


if __name__ == "__main__":
    main()
