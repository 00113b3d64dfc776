"""sb3-contrib's maskable PPO on `GymEnv`: its results before and after a fixed number of steps."""

import argparse

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.env_util import make_vec_env

from sparring import GymEnv, GymVectorEnv

ENVIRONMENTS = 8
EVALUATION_SEED = 1_000_000  # far from those of the training games


def evaluate(model: MaskablePPO, game: str, opponent: str, games: int) -> np.ndarray:
    """The result, from -1 to 1, of each environment's first game, playing the likeliest moves."""
    envs = GymVectorEnv(game, games, opponent, threads=1)
    observations, _ = envs.reset(seed=EVALUATION_SEED)
    results, playing = np.zeros(games), np.ones(games, bool)
    while playing.any():
        masks = envs.action_masks()
        actions, _ = model.predict(observations, action_masks=masks, deterministic=True)
        observations, rewards, terminated, truncated, _ = envs.step(actions)
        results[playing] = rewards[playing]
        playing &= ~(terminated | truncated)
    return results


def describe(results: np.ndarray) -> str:
    scores = (results + 1) / 2  # a draw is half a win
    margin = 1.96 * scores.std(ddof=1) / np.sqrt(len(scores))
    return f"{scores.mean():.1%} ± {margin:.1%}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--game", default="connect-four")
    parser.add_argument("--opponent", default="random")
    parser.add_argument("--steps", type=int, default=51_200)
    parser.add_argument("--games", type=int, default=2_000, help="for each evaluation")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    game, opponent, seed = arguments.game, arguments.opponent, arguments.seed
    torch.set_num_threads(1)
    envs = make_vec_env(lambda: GymEnv(game, opponent, threads=1), ENVIRONMENTS, seed)
    model = MaskablePPO("MlpPolicy", envs, n_steps=256, batch_size=256, seed=seed, device="cpu")
    print(f"{game} against {opponent}: the score in {arguments.games:,} games, with 95% intervals")
    print(f"Untrained: {describe(evaluate(model, game, opponent, arguments.games))}")
    model.learn(arguments.steps)
    trained = describe(evaluate(model, game, opponent, arguments.games))
    print(f"After {model.num_timesteps:,} steps: {trained}")


if __name__ == "__main__":
    main()
