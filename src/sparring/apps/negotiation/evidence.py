"""Whether a trained pair's messages mean anything."""

from dataclasses import dataclass
from string import ascii_lowercase

import numpy as np
from matplotlib.figure import Figure
from torch import Tensor

from sparring.data import Batch
from sparring.learn.gradients import gradient_step, single_threaded_torch
from sparring.learn.ppo.experience import Episodes, measures, play_episodes, transcript
from sparring.learn.ppo.held_out import new_games
from sparring.native import Array
from sparring.nets.mlp.module import Mlp
from sparring.nets.mlp.shape import Shape
from sparring.nets.optimizer import Optimizer
from sparring.play.network import NetworkPlayer
from sparring.rules import Game
from sparring.rules.compiled import rules_of
from sparring.runs.report import Section

GAMES = 20_000
_PROBE_STEPS, _PROBE_ROWS, _PROBE_RATE = 400, 256, 0.01
_FEWEST = 100  # messages, for a figure about them to be given
_TURNS_SHOWN = 4


@dataclass(frozen=True)
class Probe:
    """Predicting a seat's utilities, for the items in the pool, in games that it has not seen."""

    seat: int
    error: float  # mean and absolute, from the pool and the seat's first message
    baseline_error: float  # from the pool alone


@dataclass(frozen=True)
class Evidence:
    joint_share: float
    scrambled_joint_share: float  # with each message swapped for another game's, of the same turn
    probes: list[Probe]
    symbols: list[list[list[int]]]  # how often each was sent, by [turn, position, symbol]
    samples: list[str]


def gather_evidence(player: NetworkPlayer, games: int = GAMES) -> Evidence:
    """From greedy play on deals that training never saw."""
    game, random = player.game, np.random.default_rng(0)
    starts = new_games(rules_of(game), games, 1, held_out=True)
    spoken = np.flatnonzero([part.spoken for part in game.named_parts])

    def scramble(moves: Array) -> Array:
        rows = np.flatnonzero(moves[:, 0] == 0)
        moves[np.ix_(rows, spoken)] = moves[np.ix_(random.permutation(rows), spoken)]
        return moves

    episodes = play_episodes(player, starts)
    scrambled = play_episodes(player, starts, tamper=scramble)
    turns = [step[game.parts_that_matter(step.move)[:, spoken[0]]] for step in episodes.steps]
    messages = [np.eye(game.options["symbols"], dtype=bool)[turn.move[:, spoken]] for turn in turns]
    return Evidence(
        joint_share=measures(game, episodes)["joint_share"],
        scrambled_joint_share=measures(game, scrambled)["joint_share"],
        probes=[
            _probe(game, episodes, seat, turn.game, said)
            for seat, (turn, said) in enumerate(zip(turns[:2], messages, strict=False))
            if len(said) >= _FEWEST
        ],
        symbols=[said.sum(axis=0).tolist() for said in messages if len(said)],
        samples=[transcript(game, episodes, number) for number in range(min(games, 3))],
    )


def sections(evidence: Evidence) -> list[Section]:
    samples = Section("Sample negotiations", "\n\n".join(evidence.samples))
    if not evidence.symbols:
        return [Section("Messages", "None is sent, or the channel is closed."), samples]
    lines = [
        f"Share of the best joint reward: {evidence.joint_share:.3f}",
        f"With the messages scrambled:    {evidence.scrambled_joint_share:.3f}",
        *(
            f"Seat {probe.seat}'s utilities are predicted to within {probe.error:.2f} from its "
            f"first message, and {probe.baseline_error:.2f} without it."
            for probe in evidence.probes
        ),
    ]
    return [Section("Messages", "\n".join(lines), _draw_symbols(evidence)), samples]


def _probe(game: Game, episodes: Episodes, seat: int, games: Array, messages: Array) -> Probe:
    states = game.records(episodes.finals[games])
    pool, scale = states["pool"], game.options["utility"]
    known = Batch(wanted=states["utilities"][:, seat] / scale - 0.5, counted=pool > 0)
    said = messages.reshape(len(games), -1)
    error, baseline = (
        scale * _fit(Batch(known, given=np.hstack([pool, given], dtype=np.float32)))
        for given in (said, np.zeros_like(said))
    )
    return Probe(seat, error, baseline)


def _fit(rows: Batch) -> float:
    """Train a small network on three quarters of the rows. Returns its mean error on the rest."""
    network = Mlp(Shape(rows.given.shape[1], rows.wanted.shape[1], 0, 0, 64, 1))
    network.standardise(rows.given)
    optimizer, random = Optimizer(network), np.random.default_rng(0)
    test, training = rows[: len(rows) // 4], rows[len(rows) // 4 :]

    def losses(some: Batch) -> tuple[Tensor, float, float]:
        some = some.to_torch()
        loss = ((network(some.given)[0] - some.wanted).abs() * some.counted).sum()
        return loss, 0.0, loss.item()

    with single_threaded_torch(1) as pool:
        for step in range(_PROBE_STEPS):
            some = training[random.integers(len(training), size=_PROBE_ROWS)]
            gradient_step(optimizer, some, losses, _PROBE_RATE * (1 - step / _PROBE_STEPS), pool, 1)
    return losses(test)[2] / int(test.counted.sum())


def _draw_symbols(evidence: Evidence) -> Figure:
    turns = np.array(evidence.symbols[:_TURNS_SHOWN])
    _, length, symbols = turns.shape
    figure = Figure(figsize=(3.2 * len(turns) + 1, 2.6), layout="constrained")
    for number, counts in enumerate(turns):
        axes = figure.add_subplot(1, len(turns), number + 1)
        image = axes.imshow(counts / counts[0].sum(), vmin=0, vmax=1, cmap="Blues")
        axes.set_title(f"Turn {number + 1}: {counts[0].sum():,} messages", fontsize=10)
        axes.set_xticks(range(symbols), ascii_lowercase[:symbols])
        axes.set_yticks(range(length), map(str, range(1, length + 1)))
        axes.set(xlabel="symbol", ylabel="position")
    figure.colorbar(image, ax=figure.axes, label="share")
    return figure
