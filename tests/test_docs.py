"""The docs' code and commands run, on small budgets, and their links lead somewhere."""

import re
import runpy
import shlex
import shutil
import sys
import types

import cloudpickle
import pytest
from helpers import ROOT, code_blocks, command

import evoarena
from evoarena.optimizers import OPTIMIZERS
from evoarena.training import tuning

PAGES = ["README.md", *sorted(path.relative_to(ROOT).as_posix() for path in (ROOT / "docs").rglob("*.md"))]
RUN_WITH_THE_EXAMPLES = {"docs/extending.md", "docs/integrations.md"}
NEEDS_A_DISPLAY = re.compile(r"--live|--paced| play | watch (?!.*--gif)")
SMALL = {"generations": 2, "population": 8, "validation_episodes": 4, "test_episodes": 4}


@pytest.fixture
def readers_folder(tmp_path, monkeypatch):
    """The files that the pages take for granted."""
    monkeypatch.chdir(tmp_path)
    tuned = tuning.tuned
    monkeypatch.setattr(tuning, "tuned", lambda *source, **chosen: tuned(*source, **chosen) | SMALL)
    monkeypatch.setitem(OPTIMIZERS, "mean-of-best", "")
    shutil.copy(ROOT / "neat_configs/general.cfg", "config-feedforward.txt")
    houses = [f"{50 + size},Street {size % 3},{1000 * size + size % 7}" for size in range(40)]
    for name in "houses.csv", "new_houses.csv":
        (tmp_path / name).write_text("\n".join(["area,street,price", *houses]))
    for name in "diabetes.train", "diabetes.test", "and.data":
        (tmp_path / name).write_text("4 2 1\n0 0\n0\n0 1\n0\n1 0\n0\n1 1\n1\n")


@pytest.mark.parametrize("page", [page for page in PAGES if page not in RUN_WITH_THE_EXAMPLES])
def test_a_pages_commands_and_code_run(page, readers_folder, capsys, monkeypatch):
    if page == "docs/pictures.md":
        evoarena.train("Dots-v0", out="runs/dots", report=False)
    for line in "".join(code_blocks(page, "sh")).splitlines():
        if found := re.search(r"(?:^evoarena|python train\.py)(.*?)(?: > .*)?$", line):
            arguments = ["train"] * ("train.py" in line) + shlex.split(found[1], comments=True)
            only_parsed = NEEDS_A_DISPLAY.search(line) or "runs/mine" in line
            status, said = command(capsys, *arguments, *["--help"] * bool(only_parsed))
            assert status == 0, f"{line}\n{said}"
    monkeypatch.setitem(sys.modules, "reader", module := types.ModuleType("reader"))
    cloudpickle.register_pickle_by_value(module)  # as a script's or a notebook's functions are sent
    if page == "docs/tables.md" or page.startswith("docs/envs/"):
        exec("import evoarena, gymnasium as gym", vars(module))
    for block in code_blocks(page, "python"):
        exec(block, vars(module))


@pytest.mark.parametrize("page", PAGES)
def test_a_pages_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", (ROOT / page).read_text("utf-8")):
        target = (ROOT / page).parent / name if name else ROOT / page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]


def test_the_settings_page_is_current():
    maker = runpy.run_path(str(ROOT / "docs/make_settings_page.py"))
    assert maker["PAGE"].read_text("utf-8") == maker["page"]()
