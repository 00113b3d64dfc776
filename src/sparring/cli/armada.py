"""`sparring armada`."""

import csv
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from sparring.cli.shared import (
    AsJson,
    Assignments,
    Minutes,
    Seed,
    ShipsFile,
    Threads,
    parse,
    program,
    quoted,
    show,
)

app = Typer(
    help="Star Wars: Armada combat. An unofficial fan tool.",
    no_args_is_help=True,
    rich_markup_mode=None,
)

Count = Annotated[int, Option(metavar="N")]
DefenderName = Annotated[str, Option("--defender", metavar="SHIP")]
Zone = Annotated[str, Option(help="The defender's zone that is hit.")]
Attacks = Annotated[
    list[str],
    Option(
        "--attack",
        metavar="SHIP:ARC:RANGE",
        help="One for each attack in a round. Add :obstructed, :dial, :token or :UPGRADE. "
        "A special arc also needs :targeting=RANGE, from its targeting token. "
        "Different arcs of a class are one ship's; add :ship=2 for a second ship.",
    ),
]
Rounds = Annotated[int, Option(help="Including this one.")]
Criticals = Annotated[bool, Option(help="Whether faceup cards take effect.")]
Upgrades = Annotated[
    list[str] | None, Option("--upgrade", help="For every attack, or the defender.")
]
Damage = Annotated[int, Option(help="The damage cards that the defender has.")]
Shields = Annotated[str, Option(help="Those not full, like 'front=1 left=0'.")]
Tokens = Annotated[str | None, Option(help="All that it has left, like 'brace, red redirect'.")]
Cards = Annotated[list[str] | None, Option("--card", help="A faceup card that lasts.")]
Speed = Annotated[int, Option(min=0, help="The defender's. At 0 it can spend no token.")]


@app.command()
def dice(red: Count = 0, blue: Count = 0, black: Count = 0, as_json: AsJson = False) -> None:
    """The exact damage distribution of a pool."""
    from sparring.apps.armada.pools import pool_odds

    odds = pool_odds((red, blue, black))
    lines, tallest = ["Damage   Chance  At least"], max(odds.damage)
    for amount, chance in enumerate(odds.damage):
        if chance >= 5e-5:
            at_least = sum(odds.damage[amount:])
            lines.append(f"{amount:6}  {chance:7.2%}   {at_least:7.2%}  {_bar(chance / tallest)}")
    lines.append(
        f"Mean {odds.mean:.2f}. A crit: {odds.crit:.1%}. An accuracy: {odds.accuracy:.1%}."
    )
    show(as_json, asdict(odds), "\n".join(lines))


@app.command()
def roll(
    red: Count = 0,
    blue: Count = 0,
    black: Count = 0,
    reroll: Annotated[list[str] | None, Option(help="Dice by number, like '1,3'.")] = None,
    seed: Annotated[int | None, Option(min=0)] = None,
    as_json: AsJson = False,
) -> None:
    """Roll a pool, and reroll the dice that you choose."""
    from sparring.cli.dice import roll_and_reroll

    roll_and_reroll((red, blue, black), reroll, seed, as_json)


@app.command()
def ships(
    name: Annotated[str | None, Argument(help="Show only this ship.")] = None,
    file: ShipsFile = None,
    as_json: AsJson = False,
) -> None:
    """List the ships."""
    from sparring.games.armada.sheets import load_ships
    from sparring.games.armada.ships import find_ship

    table = load_ships(file)
    for ship in table if name is None else [find_ship(table, name)]:
        show(as_json, ship.record(), ship.summary())


@app.command()
def odds(
    defender: DefenderName,
    attacks: Attacks,
    zone: Zone = "front",
    rounds: Rounds = 1,
    criticals: Criticals = True,
    upgrades: Upgrades = None,
    damage: Damage = 0,
    shields: Shields = "",
    tokens: Tokens = None,
    cards: Cards = None,
    speed: Speed = 1,
    file: ShipsFile = None,
    threads: Threads = None,
    as_json: AsJson = False,
) -> None:
    """The exact chance to destroy a ship, with best play by both sides."""
    from sparring.apps.armada.scenario import Scenario
    from sparring.apps.armada.solver import solve
    from sparring.games.armada.sheets import load_ships
    from sparring.terminal.display import Display

    fight = zone, rounds, criticals, upgrades or (), damage, shields, tokens, cards or (), speed
    with Display():
        found, total = solve(Scenario.read(load_ships(file), defender, attacks, *fight)), 0.0
    lines = ["Round  In it  By its end"]
    for number, chance in enumerate(found.by_round, 1):
        total += chance
        lines.append(f"{number:5} {chance:6.1%}     {total:7.2%}  {_bar(total)}")
    show(as_json, asdict(found), "\n".join(lines))


@app.command()
def advise(
    defender: DefenderName,
    attacks: Attacks,
    pool: Annotated[str, Option("--dice", help="On the table, like 'red double, 2 blue hit'.")],
    locked: Annotated[str | None, Option(help="Tokens, or none: asks for the defence.")] = None,
    spent: Annotated[str | None, Option(help="Tokens already spent in this attack.")] = None,
    current: Annotated[int, Option(help="Which of the round's attacks this is.")] = 1,
    concentrated: Annotated[
        bool | None, Option(help="Whether the attacker has concentrated fire in this round.")
    ] = None,
    zone: Zone = "front",
    rounds: Rounds = 1,
    criticals: Criticals = True,
    upgrades: Upgrades = None,
    damage: Damage = 0,
    shields: Shields = "",
    tokens: Tokens = None,
    cards: Cards = None,
    speed: Speed = 1,
    file: ShipsFile = None,
    run: Annotated[Path | None, Option("--run", metavar="RUN", help="A lifetime model.")] = None,
    most: Annotated[int, Option(min=1, help="How many options to show.")] = 12,
    threads: Threads = None,
    as_json: AsJson = False,
) -> None:
    """The best locks or the best defence for the dice on the table."""
    from sparring.apps.armada import advice
    from sparring.apps.armada.scenario import Scenario, read_pool, read_tokens
    from sparring.games.armada.sheets import load_ships
    from sparring.terminal.display import Display, announcing_compilation

    fight = zone, rounds, criticals, upgrades or (), damage, shields, tokens, cards or (), speed
    scenario = Scenario.read(load_ships(file), defender, attacks, *fight)
    rolled, estimate = read_pool(pool), None
    held, gone = (None if text is None else read_tokens(text) for text in (locked, spent))
    with announcing_compilation(), Display():
        if run:
            from sparring.apps.armada.lifetime import LifetimeModel

            estimate = LifetimeModel.load(run).kill_probability
        found = advice.advise(scenario, rolled, held, gone, current, estimate, concentrated)
    lines = [f"For the {found.side}, best first:", "   Kill   Costs" + "   Model" * bool(run)]
    for option in found.options[:most]:
        figures = [option.kill_probability, option.cost] + [option.estimate] * bool(run)
        cells = ("      -" if figure is None else f"{figure:7.2%}" for figure in figures)
        lines.append(f"{' '.join(cells)}  {', '.join(option.steps)}")
    show(as_json, asdict(found), "\n".join(lines))


@app.command()
def table(
    attackers: Annotated[list[str], Option("--attacker", metavar="SHIP[:ARC]")],
    defenders: Annotated[list[str], Option("--defender", metavar="SHIP[:ZONE]")],
    rounds: Rounds = 3,
    criticals: Criticals = True,
    file: ShipsFile = None,
    as_csv: Annotated[bool, Option("--csv", help="Write CSV to standard output.")] = False,
    threads: Threads = None,
    as_json: AsJson = False,
) -> None:
    """The chance of a kill for each attacker against each defender, by range."""
    from sparring.apps.armada.matchups import as_cells, as_text, matchups
    from sparring.games.armada.sheets import load_ships
    from sparring.terminal.display import Display

    with Display() as display:
        rows = matchups(load_ships(file), attackers, defenders, rounds, criticals, display.show)
    if as_json:
        for row in rows:
            show(as_json, asdict(row), "")
    elif as_csv:
        csv.writer(sys.stdout, lineterminator="\n").writerows(as_cells(rows))
    else:
        print(as_text(rows))


@app.command()
def train_lifetime(
    minutes: Minutes = None,
    out: Annotated[Path, Option(metavar="RUN")] = Path("runs/armada-lifetime"),
    agent: Annotated[
        str | None, Option(help="Who plays the logged fights.  [default: heuristic]")
    ] = None,
    randomness: Annotated[
        float | None, Option(help="The chance of a random action.  [default: 0.01]")
    ] = None,
    seed: Seed = None,
    threads: Threads = None,
    assignments: Assignments = None,
    as_json: AsJson = False,
) -> None:
    """Learn when a ship will be destroyed, for `advise --run`."""
    from sparring.apps.armada.joust_task import train_lifetime as train
    from sparring.terminal.display import describe_evaluation, watching

    settings = {"agent": agent, "randomness": randomness, "seed": seed} | parse(assignments)
    with watching(episodes="fights") as monitor:
        progress = train(minutes, out, settings=settings, monitor=monitor)
    show(
        as_json,
        {"run": str(out), **progress.model_dump(include={"seconds", "evaluation", "finished"})},
        f"{progress.games:,} fights in {progress.seconds:.0f} s; "
        f"{describe_evaluation(progress.evaluation)}\n"
        f"To use it: {program()} armada advise --run {quoted(out)} ...",
    )


def _bar(fraction: float) -> str:
    return "█" * round(40 * fraction)
