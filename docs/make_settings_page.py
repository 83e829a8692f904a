"""Writes docs/settings.md from the settings' own declarations.

python docs/make_settings_page.py
"""

import json
from pathlib import Path
from typing import Literal, get_args, get_origin

from evoarena.agents import agent_class
from evoarena.optimizers import OPTIMIZERS, optimizer_class
from evoarena.training.plan import Rivalry, Schedule

PAGE = Path(__file__).with_name("settings.md")
OPENING = """<!-- Written by docs/make_settings_page.py from the settings' declarations. Edit those. -->

# Settings

`--set KEY=VALUE` takes these, as does `settings={...}` in Python. With `--agent neat` it takes
[any key of the config](neat-config.md#overrides) in place of an agent's and an optimizer's. The fallback holds where
[tuned.toml](../src/evoarena/training/tuned.toml) has no value for the env. A run's `settings.json` has those in effect.
"""


def page() -> str:
    parts = {
        "Every run": Schedule,
        "Coevolution": Rivalry,
        "Agents `mlp` and `rnn`": agent_class("mlp").Settings,
    }
    parts |= {f"Optimizer `{name}`": optimizer_class(name).Settings for name in OPTIMIZERS}
    lines = [OPENING]
    for title, settings in parts.items():
        lines += [f"## {title}\n", "| Key | Fallback | Meaning |", "|---|---|---|"]
        for key, field in settings.model_fields.items():
            choices = get_args(field.annotation) if get_origin(field.annotation) is Literal else ()
            meaning = f"{field.description}{'. One of ' * bool(choices)}{', '.join(f'`{name}`' for name in choices)}"
            lines.append(f"| `{key}` | `{json.dumps(field.default)}` | {meaning} |")
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
