import os
import subprocess
import sys

from toy_tasks import write_task

from selftaught import SelfTaughtClassifier, load

FORMS = ["image", "audio", "recordings", "text", "csv"]
FIT = """
import sys
from selftaught import SelfTaughtClassifier
for labelled, pool, output in zip(*[iter(sys.argv[1:])] * 3):
    SelfTaughtClassifier().fit(labelled, pool=pool).save(output)
"""


def test_equal_models_are_equal_files(tmp_path):
    """Whether saved twice, opened and saved again, refitted, or fitted in a process with other hashes."""
    tasks = [(*write_task(tmp_path / form, form, per_class=3)[:2], tmp_path / form / "m") for form in FORMS]
    command = [sys.executable, "-c", FIT, *(path for task in tasks for path in task)]
    subprocess.run(command, env=os.environ | {"PYTHONHASHSEED": "1"}, check=True)
    model = SelfTaughtClassifier()
    for labelled, pool, saved in tasks:
        for equal in (model.fit(labelled, pool=pool), model, load(saved)):
            equal.save(tmp_path / "again")
            assert (tmp_path / "again").read_bytes() == saved.read_bytes()
