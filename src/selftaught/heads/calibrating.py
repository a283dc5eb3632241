"""Fitting a `Calibration` to held-out scores, and to the pool."""

from dataclasses import replace

import numpy as np
from scipy.special import expit, logsumexp, softmax

from selftaught.heads.calibration import NEUTRAL_SCORE, USUAL_SLOPE, Calibration, Scored
from selftaught.heads.shares import likeliest_shares
from selftaught.learning.folds import N_FOLDS
from selftaught.learning.ridge import balanced_weights
from selftaught.learning.thresholds import half_f1_thresholds

_FEWEST_HELD_OUT = 4  # with fewer, the usual slope and threshold serve
_USUAL_REJECT_THRESHOLD = 0.1
_MOST_SCORES = 500_000  # samples times classes; with very many classes, some of the samples settle a slope
# Temperature scaling tries these standard deviations of a usual sample's logits, which are far steadier
# across tasks than the slope, and these powers. The deviations have a log-normal prior.
_LOGIT_DEVIATIONS, _USUAL_LOGIT_DEVIATION, _LOG_UNCERTAINTY = np.geomspace(0.05, 16, 48), 3.0, 0.7
_POWERS = np.array([0.5, 1.0])
# Skill is accuracy above chance, from 0 to 1. Its estimate starts from this value, worth so many labels.
_USUAL_SKILL, _SKILL_PRIOR = 0.75, 6
# The priors of multi-label calibration: the mean slope; precisions of slope, shared offset and own offset.
_USUAL_LOGISTIC_SLOPE, _PRECISIONS = 8.0, (0.1, 0.5, 2.0)
# Standard deviations below the held-out mean at which `reject` keeps about 93% of the target classes.
_REJECT_DEVIATIONS = 1.5
_LEAST_REJECT_MARGIN = 0.3  # the front end has seen the held-out samples, so new ones score a little lower


def calibrate(
    held: Scored, truth: np.ndarray, multilabel: bool, shares: np.ndarray, pool: Scored | None = None
) -> Calibration:
    """Fits a calibration to `held` out samples and their boolean `truth`, which may have no rows.

    `shares` are the labels' own. `pool` is given only if it holds the classes, as new samples will.
    """
    n_classes, members = truth.shape[1], held.take(truth.any(axis=1))
    if multilabel:
        found = replace(label_thresholds(held.scores, truth), shares=shares)
    else:
        found = Calibration(USUAL_SLOPE, np.zeros(n_classes), None, True, 0.0, shares=shares)
    if len(members.scores) < _FEWEST_HELD_OUT:
        return replace(found, least_familiarity=_USUAL_REJECT_THRESHOLD)
    if not multilabel:
        found = _temperature_scaled(found, held, truth, pool)
    open_set = found.open_set_scores(members)
    margin = max(_REJECT_DEVIATIONS * open_set.std(ddof=1), _LEAST_REJECT_MARGIN)
    return replace(found, least_familiarity=float(open_set.mean() - margin))


def label_thresholds(scores: np.ndarray, truth: np.ndarray) -> Calibration:
    """For multi-label data: Platt scaling, and the thresholds of best F1."""
    classes, labelled = scores[:, : truth.shape[1]], truth.any(axis=1)
    slope, offsets = _logistic(classes, truth)
    thresholds = half_f1_thresholds(expit(slope * classes + offsets), truth)
    return Calibration(slope, offsets, thresholds, bool(len(truth) and labelled.all()), 0.0)


def _temperature_scaled(
    start: Calibration, held: Scored, truth: np.ndarray, pool: Scored | None
) -> Calibration:
    """Fits the slope, midway between two estimates, each too noisy alone with few labels.

    One is the posterior mean on the held-out samples. The other makes the mean confidence equal the accuracy.
    """
    step = 1 + truth.size // _MOST_SCORES
    held, truth, sizes = (
        held.take(slice(None, None, step)),
        truth[::step],
        truth.sum(axis=0)[truth.any(axis=0)],
    )
    n, n_classes = truth.shape
    weights, deviation = (
        balanced_weights(truth),
        max(float(held.scores[:, :n_classes].std(axis=1).mean()), 1e-3),
    )
    unit = replace(start, slope=1 / deviation, deviation=deviation)
    posterior = np.array(
        [_log_likelihoods(replace(unit, power=p).margins(held.scores), truth) @ weights for p in _POWERS]
    )
    posterior -= 0.5 * (np.log(_LOGIT_DEVIATIONS / _USUAL_LOGIT_DEVIATION) / _LOG_UNCERTAINTY) ** 2
    posterior = softmax(posterior)
    unit, logs = replace(unit, power=float(posterior.sum(axis=1) @ _POWERS)), np.log(_LOGIT_DEVIATIONS)

    right = weights @ (unit.decisions(held.scores) & truth).any(axis=1)
    skill = max(0, right / n * n_classes - 1) / (n_classes - 1)
    skill = (n * skill + _SKILL_PRIOR * _USUAL_SKILL) / (n + _SKILL_PRIOR)
    # Errors fall about as the root of the number of labels, of which a fold has fewer.
    error = (1 - skill) * (1 - 1 / n_classes) * np.sqrt(np.mean(1 - 1 / sizes.clip(2, N_FOLDS)))
    matched = np.interp(1 - error, _confidences(unit, held) @ weights / n, logs)
    if pool is not None:  # its own pseudo-labels may make the head surer of the pool than of other samples
        matched = min(matched, np.interp(1 - error, _confidences(unit, pool).mean(axis=1), logs))
    found = replace(unit, slope=float(np.exp((matched + posterior.sum(axis=0) @ logs) / 2) / deviation))
    if pool is None or start.shares is None:
        return found
    variance = error / skill**2 * np.mean(1 / sizes) / n_classes
    return replace(found, shares=likeliest_shares(found.probabilities(pool), start.shares, variance))


def _confidences(unit: Calibration, scored: Scored) -> np.ndarray:
    return np.exp(_log_likelihoods(unit.margins(scored.scores), unit.decisions(scored.scores)))


def _log_likelihoods(logits: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The log likelihood of each sample's label, with a row for each scale of the logits."""
    logits = (logits - logits[labels][:, None]).astype(np.float32)
    return np.array([-logsumexp(np.float32(scale) * logits, axis=1) for scale in _LOGIT_DEVIATIONS], float)


def _logistic(scores: np.ndarray, truth: np.ndarray) -> tuple[float, np.ndarray]:
    """Platt scaling with one slope, and offsets per label that are drawn towards a shared one."""
    from scipy.optimize import minimize

    centred, n_labels = scores - NEUTRAL_SCORE, truth.shape[1]
    start = np.concatenate([[_USUAL_LOGISTIC_SLOPE], np.zeros(1 + n_labels)])
    precisions = np.repeat(_PRECISIONS, [1, 1, n_labels])

    def loss(x: np.ndarray) -> tuple[float, np.ndarray]:
        logits, shifts = x[0] * centred + x[1] + x[2:], x - start
        residuals = expit(logits) - truth
        gradient = np.concatenate([[np.sum(residuals * centred), residuals.sum()], residuals.sum(axis=0)])
        value = np.sum(np.logaddexp(0, logits) - logits * truth) + 0.5 * precisions @ shifts**2
        return value, gradient + precisions * shifts

    x = minimize(loss, start, jac=True, method="L-BFGS-B").x
    return float(x[0]), x[1] + x[2:] - NEUTRAL_SCORE * x[0]
