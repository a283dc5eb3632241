"""Fitting a one-class model, with its threshold from held-out samples."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from selftaught.classifier.one_class.describing import Described, Describer
from selftaught.classifier.task import DrawnPool
from selftaught.data import Samples
from selftaught.data.kind import Kind
from selftaught.data.messages import notice
from selftaught.errors import InputError
from selftaught.execution import tracked
from selftaught.features.decoded import KeptSamples, n_bytes, survey
from selftaught.features.encoding import map_batches, refuse_problems, refuse_unreadable
from selftaught.features.examples import random_rows
from selftaught.features.front_end import Options
from selftaught.heads.one_class import OneClassHead
from selftaught.heads.threshold import Threshold
from selftaught.learning.folds import consecutive_folds, merged_groups
from selftaught.reading import as_samples

FEWEST = 5  # samples
# Of long recordings, fewer: their places take several times the memory of the decoded samples.
_ENOUGH_RECORDINGS = 32
_N_FOLDS = 4
_RUNS_PER_FOLD = 5  # neighbours in the input are often related, so folds are made of runs of them
_ENOUGH_HELD_OUT = 400  # the share of false alarms is then known to within a point
_CLEARLY_USUAL = 0.5  # oddness; nearer the threshold, too many of a pool's faults would be learned as usual


@dataclass(frozen=True)
class Judge:
    """All that measures a sample."""

    describer: Describer
    gains: np.ndarray
    head: OneClassHead

    @classmethod
    def learn(cls, describer: Describer, described: Described, seed: int) -> "Judge":
        gains, weights = describer.gains(described.blocks), describer.view_weights
        rows = describer.rows(described.blocks, gains)
        return cls(describer, gains, OneClassHead.learn(rows, described.views, weights, seed))

    def judge(self, described: Described) -> tuple[np.ndarray, list[np.ndarray]]:
        """The samples' measures, and their heat maps if they have places."""
        heats = [self.head.heat(views) for views in described.views if views]
        return self.head.measures(self.describer.rows(described.blocks, self.gains), heats), heats

    def batches(self, samples: Samples, n_jobs: int | None) -> Any:
        """Each result is a list that holds the readable samples' measures."""
        front_end = self.describer.front_end
        return map_batches(front_end, samples, self._measures, n_jobs=n_jobs, description="Predicting")

    def measure(self, samples: Samples, n_jobs: int | None) -> np.ndarray:
        parts = []
        for batch in self.batches(samples, n_jobs):
            refuse_problems(samples, batch)
            parts += batch.result
        return np.concatenate(parts)

    def _measures(self, values: Any) -> list[Any]:
        return [self.judge(self.describer.describe(values))[0]]


@dataclass(frozen=True)
class Lesson:
    """Usual samples, of which any part can teach a judge.

    Pictures are described once. The front ends of other kinds keep their samples' ranges or words, under
    which those samples look too usual; so each part learns its own, which is quick.
    """

    samples: Samples
    options: Options
    encoder: str | None
    pictures: tuple[Describer, Described] | None

    @classmethod
    def of(cls, samples: Samples, options: Options, encoder: str | None) -> "Lesson":
        if not samples.traits.is_picture:
            return cls(samples, options, encoder, None)
        describer = Describer.learn(samples, options, encoder)
        return cls(samples, options, encoder, (describer, describer.describe_all(samples, options.n_jobs)))

    def joined(self, more: Samples, described: Described) -> "Lesson":
        samples = as_samples([self.samples, more], like=self.samples.schema)
        pictures = self.pictures and (self.pictures[0], self.pictures[1].followed_by(described))
        return replace(self, samples=samples, pictures=pictures)

    def taught(
        self, tests: list[np.ndarray], false_alarms: float
    ) -> tuple[Judge, Threshold, np.ndarray, np.ndarray]:
        """Also gives the tested samples' oddness, and the outliers, which the judge never saw."""
        measures = np.concatenate(
            [self._held_out(test) for test in tracked(tests, "Setting the threshold", len(tests))]
        )
        threshold, outliers = Threshold.learn(
            measures, np.array(self.samples.traits.oddness_weights, float), false_alarms
        )
        outliers = np.concatenate(tests)[outliers]
        return self._judge_without(outliers), threshold, threshold.oddness(measures), outliers

    def _held_out(self, test: np.ndarray) -> np.ndarray:
        judge = self._judge_without(test)
        return judge.judge(self._described(judge.describer, test))[0]

    def _judge_without(self, left_out: np.ndarray) -> Judge:
        rest = np.delete(np.arange(len(self.samples)), left_out)
        describer = (
            self.pictures[0]
            if self.pictures
            else Describer.learn(self.samples[rest], self.options, self.encoder)
        )
        return Judge.learn(describer, self._described(describer, rest), self.options.seed)

    def _described(self, describer: Describer, rows: np.ndarray) -> Described:
        if self.pictures:
            return self.pictures[1].take(rows)
        return describer.describe_all(self.samples[rows], self.options.n_jobs)


class Trained(NamedTuple):
    judge: Judge
    threshold: Threshold
    held_out: np.ndarray  # each sample's oddness under a model that did not see it; NaN if there is none
    outliers: np.ndarray
    n_usual: int
    n_pool: int
    skipped: dict[str, str]


def train(
    given: Samples,
    pool: Samples | None,
    groups: Any,
    false_alarms: float,
    options: Options,
    encoder: str | None,
) -> Trained:
    seed, n_jobs, most = options.seed, options.n_jobs, _most_of(given)
    if len(given) < FEWEST:
        hint = "; --segment cuts long recordings into pieces" * given.traits.is_recording
        raise InputError(f"one class needs {FEWEST} or more samples, not {len(given)} sample(s){hint}")
    groups = merged_groups(np.arange(len(given)), given.groups if groups is None else groups)
    positions = random_rows(len(given), most, np.random.default_rng(seed))
    if len(positions) < len(given):
        notice(f"using a random {most:,} of the {len(given):,} samples, which is enough for one class")
    samples = KeptSamples.of(given[positions])
    fingerprints, problems = survey(samples, n_jobs)
    refuse_unreadable({str(samples.names[i]): why for i, why in problems})

    tests, lesson = (
        _test_sets(samples.traits, fingerprints, groups[positions]),
        Lesson.of(samples, options, encoder),
    )
    judge, threshold, oddness, outliers = lesson.taught(tests, false_alarms)
    skipped: dict[str, str] = {}
    if pool is not None and len(samples) < most:
        drawn = DrawnPool.checked(KeptSamples.of(pool), most - len(samples), fingerprints, seed, n_jobs)
        skipped = drawn.skipped
        if drawn.samples is not None:
            others = judge.describer.describe_all(drawn.samples, n_jobs)
            usual = np.flatnonzero(threshold.oddness(judge.judge(others)[0]) < _CLEARLY_USUAL)
            if len(usual):
                lesson = lesson.joined(drawn.samples[usual], others.take(usual))
                judge, threshold, oddness, outliers = lesson.taught(tests, false_alarms)
    held_out = np.full(len(given), np.nan)
    held_out[positions[np.concatenate(tests)]] = oddness
    counts = len(samples) - len(outliers), len(lesson.samples) - len(samples)
    return Trained(judge, threshold, held_out, positions[outliers], *counts, skipped)


def _most_of(samples: Samples) -> int:
    most = samples.traits.most_usual
    if not samples.traits.is_recording:
        return most
    size = max(map(n_bytes, samples[:1].decode()[0]), default=0)
    return int(np.clip(samples.traits.most_usual_bytes / max(size, 1), _ENOUGH_RECORDINGS, most))


def _test_sets(kind: Kind, fingerprints: np.ndarray, groups: np.ndarray) -> list[np.ndarray]:
    """Copies stay together, except of texts and rows, where a repeat is a common case."""
    n = len(groups)
    groups = merged_groups(np.arange(n) if kind.is_written else fingerprints, groups)
    if n - np.bincount(groups).max() < FEWEST - 2:
        notice("the samples are nearly all of one group, or copies, so new ones may raise more false alarms")
        groups = np.arange(n)
    runs = consecutive_folds(np.ones((n, 1), bool), groups, min(_N_FOLDS * _RUNS_PER_FOLD, groups.max() + 1))
    tests = [np.flatnonzero(runs % _N_FOLDS == fold) for fold in np.unique(runs % _N_FOLDS)]
    return tests[: 1 + np.searchsorted(np.cumsum([len(own) for own in tests]), _ENOUGH_HELD_OUT)]
