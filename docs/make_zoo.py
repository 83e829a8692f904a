"""Trains the zoo's champions with default settings, and notes each one's command and test score.

    python docs/make_zoo.py [ID ...]

Afterwards, run make_env_pages.py and make_pictures.py.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from evoarena import stored
from evoarena.envs import TASK_IDS
from evoarena.runs.champions import CHAMPION, ZOO, zoo_contents
from evoarena.runs.folder import SUMMARY

NETWORKS = ("mlp", "rnn", "neat")
AGENTS = {"Forager-v0": ("table", *NETWORKS), "Robby-v0": ("table", *NETWORKS), "OneMax-v0": ("vector",)}


def main() -> None:
    contents = zoo_contents()
    for env_id in sys.argv[1:] or TASK_IDS:
        (ZOO / env_id).mkdir(exist_ok=True)
        for agent in AGENTS.get(env_id, NETWORKS):
            command = ["evoarena", "train", "--env", env_id, "--agent", agent, "--seed", "0"]
            with tempfile.TemporaryDirectory() as folder:
                subprocess.run(
                    [sys.executable, "-m", *command, "--out", folder, "--no-report", "--quiet"], check=True
                )
                shutil.copy(Path(folder, CHAMPION), ZOO / env_id / f"{agent}.json")
                test = stored.read_json(Path(folder, SUMMARY), "summary")["test"]
            entry = {
                "command": " ".join(command),
                "score": round(test["mean"], 3),
                "episodes": test["episodes"],
            }
            contents[f"zoo:{env_id}/{agent}"] = entry
            print(*entry.values(), flush=True)
            stored.write_json(ZOO / "contents.json", "zoo", contents)


if __name__ == "__main__":
    main()
