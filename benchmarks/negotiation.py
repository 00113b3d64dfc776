"""Negotiation: what a minute of training reaches, how fast it runs, and what the sieve saves."""

import argparse
import statistics
import tempfile
import timeit

import numpy as np
import torch

from sparring import train
from sparring.apps.negotiation.evidence import gather_evidence
from sparring.data import Batch
from sparring.learn.ppo.deals import new_games
from sparring.learn.ppo.episodes import play_episodes
from sparring.learn.ppo.policy import Policy
from sparring.learn.ppo.settings import PpoSettings
from sparring.rules.compiled import rules_of

CELLS = [
    "prosocial-linguistic",
    "prosocial-proposal",
    "prosocial-both",
    "prosocial-none",
    "selfish-proposal",
]


def play_without_sieve(policy: Policy, games: Batch) -> np.ndarray:
    """Every row goes through the network until the last game ends. Returns the scores."""
    rules, games = rules_of(policy.game), Batch.cat([games])
    while True:
        rules.play_chance(games.state, games.ply, games.stream)
        turns = rules.inspect(games.state, games.ply)
        if not (alive := turns.mover >= 0).any():
            return turns.scores
        movers, legal = turns.mover.clip(0), turns.legal | ~alive[:, None]
        moves = policy.act(rules.observe(games.state, movers), movers, legal, games.stream)[0].move
        actions = np.ravel_multi_index(tuple(moves[alive].T), policy.game.parts)
        games.state[alive], games.ply = rules.step(games.state[alive], actions), games.ply + alive


def time_the_sieve(name: str, policy: Policy) -> None:
    torch.set_num_threads(1)
    games = new_games(rules_of(policy.game), 2048, 0)
    np.testing.assert_allclose(
        play_without_sieve(policy, games), play_episodes(policy, games).scores
    )
    sieved, whole = (
        min(timeit.repeat(lambda play=play: play(policy, games), number=5, repeat=5)) / 5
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
                policy = run.agent().policy
            found.append(gather_evidence(policy))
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
            time_the_sieve("trained", policy)
            untrained = PpoSettings.choose(run.game, 1, {"minutes": 1, "learner": "ppo"})
            time_the_sieve("untrained", Policy(run.game, untrained))


if __name__ == "__main__":
    main()
