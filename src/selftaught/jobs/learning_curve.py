"""How the held-out score grows with the number of labels."""

import numpy as np

from selftaught.execution import single_threaded_blas
from selftaught.learning.folds import Split, balanced_subset
from selftaught.learning.metrics import balanced_score
from selftaught.models.model import Model
from selftaught.targets.classes.evidence import enough_to_tell
from selftaught.targets.cross_validation import cross_validate, learner_for, plan_folds
from selftaught.targets.task import Task

_SAMPLES_FOR_CURVE, _TESTS_FOR_CURVE, _HALVINGS = 2000, 300, 4  # a rough curve is enough


@single_threaded_blas()
def learning_curve(model: Model, task: Task) -> list[tuple[int, float]]:
    """(labelled samples, held-out score) for training sets halved down to about one per class."""
    method = model.arguments["method"]
    task = task.untaught(keep_pool=False) if model.classifier().evidence.pool_set_aside else task
    in_memory = np.flatnonzero(task.training_set.in_memory)
    task = task.subset(in_memory[balanced_subset(task.targets[in_memory], _SAMPLES_FOR_CURVE, task.seed)])
    task, splits, _ = plan_folds(method, task)
    if not splits or not enough_to_tell(task, np.concatenate([split.test for split in splits])):
        return []
    splits = splits[: -(-_TESTS_FOR_CURVE // len(splits[0].test))]
    learner, most = learner_for(method, task, splits), min(len(split.train) for split in splits)
    sizes = [most >> halvings for halvings in range(_HALVINGS, 0, -1)]
    curve = []
    for size in [*(size for size in sizes if size >= task.targets.shape[1]), most]:
        shrunk = [
            Split(train[balanced_subset(task.targets[train], size, task.seed + i)], test)
            for i, (train, test) in enumerate(splits)
        ]
        held = cross_validate(learner, task, shrunk)
        score = balanced_score(task.targets[held.samples], held.decisions(task), task.coding.multilabel)
        curve.append((size, float(score)))
    return curve
