"""Several runs side by side. Those that differ only in their seed form a group."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple

from sparring.errors import SparringError
from sparring.runs.curves import Line, Series, whole_curves
from sparring.runs.folder import Run
from sparring.runs.record import RunRecord
from sparring.runs.spread import Spread, mean_series
from sparring.runs.traits import Traits, label_of


class Member(NamedTuple):
    """A run as it was when read, since a trainer may be changing it."""

    folder: Path
    record: RunRecord
    traits: Traits
    metrics: Sequence[Line]
    evaluation: dict[str, Any]  # the latest

    @staticmethod
    def of(run: Run) -> Member:
        record, progress = run.record(), run.progress()
        traits = Traits.of(record, progress.finished)
        return Member(run.folder, record, traits, required_metrics(run), progress.evaluation)


@dataclass(frozen=True)
class SeedGroup:
    label: str
    members: list[Member]

    @property
    def seeds(self) -> list[int]:
        return [member.record.settings.get("seed", 0) for member in self.members]

    def evaluation(self) -> dict[str, Spread]:
        """Of the final score against each opponent, and of each measure.

        Where some run has met points, the scores of one that has not are on another scale.
        """
        values: dict[str, list[float]] = defaultdict(list)
        points: dict[str, list[float]] = defaultdict(list)
        for member in self.members:
            for name, result in member.evaluation.items():
                if not isinstance(result, dict):
                    values[name].append(result)
                else:
                    (points if "points" in result else values)[name].append(result["score"])
        return {name: Spread.of(each) for name, each in (values | points).items()}

    def curves(self) -> dict[tuple[str, str], Series]:
        """By the curve's title and the series' name."""
        seeds = defaultdict(list)
        for member in self.members:
            for curve in whole_curves(member.metrics):
                for name, series in curve.series.items():
                    seeds[curve.title, name].append(series)
        return {key: mean_series(each) for key, each in seeds.items()}

    def as_json(self) -> dict[str, Any]:
        return {
            "label": self.label,
            "runs": [str(member.folder) for member in self.members],
            "seeds": self.seeds,
            "finished": self.members[0].traits.finished,
            "evaluation": {name: asdict(spread) for name, spread in self.evaluation().items()},
        }


class Comparison(NamedTuple):
    groups: list[SeedGroup]
    games: list[str]
    notes: list[str]  # what a reader should know before trusting the figures


def compare(runs: Sequence[Run]) -> Comparison:
    members, notes = _without_repeats([Member.of(run) for run in runs])
    kinds: list[Traits] = []
    for member in members:
        if member.traits not in kinds:
            kinds.append(member.traits)
    asked = {name for member in members for name in member.record.asked}
    groups = [
        SeedGroup(label_of(kind, kinds, asked), [each for each in members if each.traits == kind])
        for kind in kinds
    ]
    games = list(dict.fromkeys(kind.game for kind in kinds))
    return Comparison(groups, games, [*notes, *_cautions(groups, games)])


def required_metrics(run: Run) -> Sequence[Line]:
    if not (metrics := run.metrics()):
        raise SparringError(f"{run.folder} has no metrics yet. Train it first.")
    return metrics


def _without_repeats(given: Sequence[Member]) -> tuple[list[Member], list[str]]:
    members: list[Member] = []
    notes = []
    for member in given:
        if first := next((each for each in members if _are_one_run(each, member)), None):
            notes.append(f"{member.folder} is the same run as {first.folder}, and counts once.")
        else:
            members.append(member)
    return members, notes


def _are_one_run(one: Member, other: Member) -> bool:
    """The metrics hold timings, so only a copy has the same ones."""
    return one.folder.samefile(other.folder) or one.metrics == other.metrics


def _cautions(groups: Sequence[SeedGroup], games: Sequence[str]) -> Iterator[str]:
    if len(games) > 1:
        yield "These runs are of different games, whose scores are not on one scale."
    for group in groups:
        folders = ", ".join(str(member.folder) for member in group.members)
        if not group.members[0].traits.finished:
            yield f"Unfinished, so grouped apart and shown by the latest evaluation: {folders}."
        if len(set(group.seeds)) < len(group.seeds):
            yield f"A seed is repeated among {folders}, so their spread may be too narrow."
