"""SetFit's balanced accuracy on a text task. encoders.py runs this in an environment that has setfit.

python benchmarks/encoders_setfit.py MODEL TASK
"""

import json
import sys
import tempfile
from pathlib import Path

from datasets import Dataset
from setfit import SetFitModel, Trainer, TrainingArguments
from sklearn.metrics import balanced_accuracy_score

# SetFit's default takes all pairs, 150,000 on banking. Past this many samples, it draws them as in its paper.
MOST_FOR_ALL_PAIRS, PAIRS_PER_SAMPLE = 64, 20


def read(path, prompt):
    rows = [json.loads(line) for line in path.read_text().splitlines()]
    return {"text": [prompt + row["text"] for row in rows], "label": [row["label"] for row in rows]}


def main(name, task):
    prompt = "query: " if "/e5-" in name else ""
    train, test = (read(Path(task, f"{part}.jsonl"), prompt) for part in ("labelled", "test"))
    model = SetFitModel.from_pretrained(name)
    with tempfile.TemporaryDirectory() as folder:
        settings = TrainingArguments(
            folder,
            num_iterations=PAIRS_PER_SAMPLE if len(train["text"]) > MOST_FOR_ALL_PAIRS else None,
            save_strategy="no",
            report_to="none",
            show_progress_bar=False,
        )
        Trainer(model, settings, train_dataset=Dataset.from_dict(train)).train()
    print(json.dumps(balanced_accuracy_score(test["label"], model.predict(test["text"]))))


if __name__ == "__main__":
    main(*sys.argv[1:])
