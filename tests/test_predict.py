import csv
import json
import os
import subprocess
import sys

import numpy as np
import pytest
from helpers import command, quick_run

import evoarena
from evoarena.cli import main

ROWS = [(30 + 3 * n, ["Bern", "Köln", "=Ulm"][n % 3], 3000 * n + 5000 * (n % 3)) for n in range(60)]


def write(path, rows, header="area,town,price"):
    path.write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]), "utf-8")
    return path


@pytest.fixture(scope="module")
def champion(tmp_path_factory):
    """A champion file, and nothing else: its run wrote no folder, and its table is gone."""
    folder = tmp_path_factory.mktemp("predict")
    table = write(folder / "flats.csv", ROWS)
    run = quick_run(None, data=table, target="price", optimizer="backprop", population=1, generations=200)
    run.policy.save(folder / "champion.json")
    table.unlink()
    return folder / "champion.json"


def predicted(capsys, *arguments):
    """The rows on standard output, and the text on standard error."""
    with pytest.raises(SystemExit) as ending:
        main(["predict", *map(str, arguments)])
    printed = capsys.readouterr()
    assert ending.value.code == 0, printed.err
    return list(csv.reader(printed.out.splitlines())), printed.err


def test_predictions_are_in_the_users_units(champion, tmp_path, capsys):
    path = write(tmp_path / "new.csv", [row[:2] for row in ROWS], "area,town")
    (header, *rows), notes = predicted(capsys, champion, path)
    assert (header, notes) == (["area", "town", "prediction"], "")
    assert [float(row[2]) for row in rows] == pytest.approx([row[2] for row in ROWS], abs=5000)
    assert [float(row[2]) for row in rows] == pytest.approx(evoarena.predict(champion, path))
    assert [row[1] for row in rows[:3]] == ["Bern", "Köln", "'=Ulm"]


def test_notes_go_to_standard_error(champion, tmp_path, capsys):
    path = write(tmp_path / "new.csv", [("Oslo", 50, "a"), ("bern", "", "b")], "My flats\nTown,AREA,note")
    rows, notes = predicted(capsys, champion, path)
    assert [row[:3] for row in rows] == [["Town", "AREA", "note"], ["Oslo", "50", "a"], ["bern", "", "b"]]
    assert all(words in notes for words in ("'My flats'", "'Oslo'", "empty on line 4"))
    said = []
    evoarena.predict(champion, path, say=said.append)
    assert said == notes.splitlines()


def test_read_options(champion, tmp_path, capsys):
    expected = evoarena.predict(champion, write(tmp_path / "clean.csv", [(60.5, "Köln")], "area,town"))
    (tmp_path / "odd.csv").write_bytes("a;b;c\narea;town\n60,500;Köln\n".encode("cp850"))
    options = "--charset", "cp850", "--decimal", ",", "--separator", ";", "--header-line", 2, "--day-first"
    rows, _ = predicted(capsys, champion, tmp_path / "odd.csv", *options)
    assert rows[1][:2] == ["60,500", "Köln"]
    assert float(rows[1][2]) == pytest.approx(expected[0])


@pytest.mark.parametrize(
    "options",
    [{"agent": "rnn"}, {"agent": "neat"}, {"agent": "neat", "settings": {"feed_forward": False}}],
    ids=["rnn", "neat", "recurrent neat"],
)
def test_a_rows_prediction_does_not_depend_on_the_others(tmp_path, options):
    rows = ROWS * 3
    policy = quick_run(
        None, data=write(tmp_path / "t.csv", rows), target="price", generations=10, **options
    ).policy
    forwards = evoarena.predict(policy, tmp_path / "t.csv")
    assert len(set(forwards)) > 10
    np.testing.assert_array_equal(
        evoarena.predict(policy, write(tmp_path / "t.csv", rows[::-1])), forwards[::-1]
    )
    assert evoarena.predict(policy, write(tmp_path / "t.csv", rows[100:101])) == forwards[100]


def test_classes_and_several_targets(tmp_path, capsys):
    path = write(tmp_path / "t.csv", ROWS)
    quick_run(None, data=path, target="town", out=tmp_path / "classes")
    assert {row[-1] for row in predicted(capsys, tmp_path / "classes", path)[0][1:]} <= {
        "Bern",
        "Köln",
        "'=Ulm",
    }
    quick_run(None, data=path, target="area,price", out=tmp_path / "both")
    assert predicted(capsys, tmp_path / "both", path)[0][0][-2:] == ["prediction_1", "prediction_2"]


def test_mistakes_are_explained(champion, tmp_path, capsys):
    good = write(tmp_path / "good.csv", ROWS)
    quick_run("And3-v0").policy.save(tmp_path / "gate.json")
    damaged = json.loads(champion.read_text())
    damaged["extras"]["encoding"]["features"].pop()
    (tmp_path / "damaged.json").write_text(json.dumps(damaged))
    for run, file, words in [
        (champion, tmp_path / "absent.csv", "Cannot read the table"),
        (champion, write(tmp_path / "a.csv", ROWS, "aera,town,price"), "no column 'area'"),
        (champion, write(tmp_path / "b.csv", [*ROWS, ("big", "Bern", 1)]), "line 62, column 'area'"),
        (tmp_path / "gate.json", good, "trained on And3-v0"),
        (tmp_path / "damaged.json", good, "does not fit its network"),
        (tmp_path / "absent", good, "no run folder"),
    ]:
        status, printed = command(capsys, "predict", run, file)
        assert status == 2
        assert printed.startswith("Error: ")
        assert words in printed


@pytest.mark.parametrize("copies", [1, 100])
def test_a_closed_pipe_gives_no_traceback(champion, tmp_path, copies):
    line = [sys.executable, "-m", "evoarena", "predict", champion, write(tmp_path / "t.csv", ROWS * copies)]
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "w") as closed:
        assert subprocess.run(line, stdout=closed, stderr=subprocess.PIPE, check=False).stderr == b""


def test_a_row_without_a_label_is_never_taken_for_a_total(champion, tmp_path):
    rows = [*((area, "Bern") for area in (10, 20, 15, 25, 30)), (100, "")]
    assert len(evoarena.predict(champion, write(tmp_path / "new.csv", rows, "area,town"))) == 6
