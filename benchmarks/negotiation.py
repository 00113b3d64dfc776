"""Negotiation: what a minute of training reaches, how fast it runs, and what the sieve saves."""

import argparse
import statistics
import tempfile
import timeit
from dataclasses import replace

import numpy as np
import torch

from sparring import train
from sparring.apps.negotiation.evidence import gather_evidence
from sparring.data import Batch
from sparring.learn.ppo.experience import play_episodes
from sparring.learn.ppo.held_out import new_games
from sparring.learn.ppo.hyperparameters import PpoSettings
from sparring.play.network import NetworkPlayer
from sparring.rules.compiled import rules_of

CELLS = [
    "prosocial-linguistic",
    "prosocial-proposal",
    "prosocial-both",
    "prosocial-none",
    "selfish-proposal",
]


def play_without_sieve(player: NetworkPlayer, games: Batch) -> np.ndarray:
    """Every row goes through the network until the last game ends. Returns the scores."""
    rules, games = rules_of(player.game), Batch.cat([games])
    while True:
        rules.play_chance(games.state, games.ply, games.stream)
        turns = rules.inspect(games.state, games.ply)
        if not (alive := turns.mover >= 0).any():
            return turns.scores
        movers, legal = turns.mover.clip(0), turns.legal | ~alive[:, None]
        actions = player.act(Batch(games, mover=movers, legal=legal))[alive]
        games.state[alive], games.ply = rules.step(games.state[alive], actions), games.ply + alive


def time_the_sieve(name: str, player: NetworkPlayer) -> None:
    torch.set_num_threads(1)
    games = new_games(rules_of(player.game), 2048, 0)
    np.testing.assert_allclose(
        play_without_sieve(player, games), play_episodes(player, games).scores
    )
    sieved, whole = (
        min(timeit.repeat(lambda play=play: play(player, games), number=5, repeat=5)) / 5
        for play in (play_episodes, play_without_sieve)
    )
    print(f"2,048 games, {name}: {sieved * 1e3:.1f} ms; with dead rows, {whole * 1e3:.1f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cells", nargs="*", default=CELLS, help="each REWARD-CHANNEL")
    parser.add_argument("--minutes", type=float, default=1)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--preset", default="default")
    arguments = parser.parse_args()

    for cell in arguments.cells:
        reward, channel = cell.split("-")
        settings = {"reward": reward, "channel": channel, "preset": arguments.preset}
        found, speeds = [], []
        for seed in arguments.seeds:
            with tempfile.TemporaryDirectory() as out:
                run = train(
                    "negotiation", arguments.minutes, out, seed=seed, settings=settings, quiet=True
                )
                player = run.agent().player
            found.append(gather_evidence(player))
            speeds.append(run.games / run.seconds)
        median = sorted(found, key=lambda evidence: evidence.joint_share)[len(found) // 2]
        print(
            f"{cell}: {median.joint_share:.4f} of {[round(e.joint_share, 4) for e in found]},",
            f"scrambled {median.scrambled_joint_share:.3f},",
            f"{statistics.median(speeds):,.0f} games/s,",
            *median.probes,
            flush=True,
        )
        if cell == arguments.cells[0]:
            model = PpoSettings.choose(run.game, 1, {"minutes": 1, "learner": "ppo"}).model(
                run.game
            )
            fresh = model.batch_evaluator(model.weights(model.new_module(0, near_uniform=True)))
            time_the_sieve("trained", replace(player, deterministic=False))
            time_the_sieve("untrained", NetworkPlayer(run.game, [fresh], deterministic=False))


if __name__ == "__main__":
    main()
