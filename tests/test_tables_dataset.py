import csv
import io
import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evoarena.errors import UserError
from evoarena.tables import Encoding, linear_baseline, load_dataset, read_table, score, write_predictions

TOWNS = ["Bern", "Köln", "Wien"]
HOUSES = "name,area,tax,town,garden,sold,price\n" + "".join(
    f"house {n},{1000 + 37 * n},{5 + n % 7}%,{TOWNS[n % 3]},{'yes' if n % 4 else 'no'},"
    f"{1 + n % 28}/3/2024,{100 * (1000 + 37 * n) + 5000 * (n % 3)}\n"
    for n in range(60)
)
QUERY = "area,tax,town,garden,sold\n1250,7%,Wien,yes,2024-03-02\n"


@pytest.fixture(scope="module")
def save(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")

    def save(content, name="table.csv"):
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return folder / name

    return save


@pytest.fixture(scope="module")
def houses(save):
    return load_dataset(save(HOUSES), "price")


def written(table, predictions):
    stream = io.StringIO()
    write_predictions(table, np.array(predictions), stream)
    return stream.getvalue()


def assert_valid(dataset):
    low, high = dataset.encoding.input_bounds
    assert np.isfinite([low, high]).all() and (low < high).all()
    assert np.isfinite(dataset.encoding.target_bounds).all()
    for rows in (dataset.train, dataset.validation, dataset.test):
        assert len(rows) and np.isfinite(rows.targets).all()
        assert ((low <= rows.inputs) & (rows.inputs <= high)).all()
        assert all(
            each.dtype == np.float32 and each.flags.c_contiguous for each in (rows.inputs, rows.targets)
        )
    assert Encoding.from_json(json.loads(json.dumps(dataset.encoding.to_json()))) == dataset.encoding
    assert np.isfinite(list(linear_baseline(dataset).values())).all()


def test_sets_are_seeded_and_share_no_row(save, houses):
    assert_valid(houses)
    assert not houses.whole
    positions = np.concatenate([rows.positions for rows in (houses.train, houses.validation, houses.test)])
    assert sorted(positions) == list(range(60))
    again, other = (load_dataset(save(HOUSES), "price", split_seed=seed).test.positions for seed in (0, 1))
    assert houses.test.positions.tolist() == again.tolist() != other.tolist()


def test_scaling_comes_from_the_training_rows_alone(save, houses):
    assert houses.encoding.input_names == [
        "area",
        "tax",
        *(f"town={town}" for town in TOWNS),
        "garden=yes",
        "sold",
    ]
    assert houses.train.inputs[:, 0].mean() == pytest.approx(0, abs=1e-6)
    assert houses.train.inputs[:, 0].std() == pytest.approx(1)
    low, high = houses.encoding.target_bounds
    assert low < houses.train.targets.min() and houses.train.targets.max() < high
    row = houses.test.positions[0]
    changed = load_dataset(save(HOUSES.replace(f",{1000 + 37 * row},", ",9e30,")), "price")
    assert changed.encoding == houses.encoding
    assert changed.test.inputs[0, 0] == houses.encoding.input_bounds[1][0]


def test_classes_are_stratified_and_a_rare_one_is_trained_on(save):
    labels = ["a"] * 81 + ["b"] * 11 + ["c"]
    path = save("x,kind\n" + "".join(f"{n},{label}\n" for n, label in enumerate(labels)))
    for seed in range(5):
        dataset = load_dataset(path, "kind", split_seed=seed)
        assert dataset.test.targets.sum(axis=0).tolist() == [16, 2, 0]
    assert dataset.encoding.decode(dataset.test.targets).tolist() == [
        labels[n] for n in dataset.test.positions
    ]
    assert linear_baseline(dataset)["accuracy"] > 0.9


def test_two_numbers_are_classes_with_one_output(save):
    encoding = load_dataset(save("x,y\n1,2\n2,4.0\n3,4\n"), "y").encoding
    assert encoding.decode([[0.2], [0.7]]).tolist() == ["2", "4"]
    with pytest.raises(UserError, match=r"line 3, column 'y'.*trained classes"):
        load_dataset(save("x,y\n1,2\n2,3\n"), encoding=encoding)


def test_a_test_file_is_the_test_set(save):
    dataset = load_dataset(save(HOUSES), "price", save("\n".join(HOUSES.split("\n")[:4]), "test.csv"))
    assert (len(dataset.train) + len(dataset.validation), len(dataset.test)) == (60, 3)


def test_a_stored_encoding_keeps_its_scaling_and_the_split(save, houses):
    again = load_dataset(save(HOUSES), encoding=houses.encoding)
    np.testing.assert_array_equal(again.test.inputs, houses.test.inputs)
    with pytest.raises(UserError, match="trained to predict price"):
        load_dataset(save(HOUSES), "area", encoding=houses.encoding)


def test_a_missing_target_lists_the_columns(save):
    with pytest.raises(UserError, match="Choices: name, area"):
        load_dataset(save(HOUSES), None)


def test_scores_are_in_the_users_units(houses):
    truth = houses.encoding.decode(houses.test.targets)
    scores = score(houses.encoding, houses.test, houses.test.targets + 0.5)
    miss = houses.encoding.target.scales[0].spread / 2
    assert scores == pytest.approx({"r2": 1 - miss**2 / truth.var(), "mean_absolute_error": miss}, rel=1e-5)
    assert linear_baseline(houses) == pytest.approx({"r2": 1, "mean_absolute_error": 0}, abs=0.05)


def test_the_default_table_says_that_it_is_synthetic():
    dataset = load_dataset(None, None)
    assert "synthetic" in dataset.notes[0]
    assert linear_baseline(dataset)["r2"] == pytest.approx(0.887, abs=0.01)


def test_reference_files(reference_data):
    data = reference_data / "data"
    windsor = [load_dataset(data / "windsor_houses.csv", "price", split_seed=seed) for seed in range(10)]
    assert np.mean([linear_baseline(each)["r2"] for each in windsor]) == pytest.approx(0.66, abs=0.04)
    diabetes = load_dataset(data / "fann/diabetes.train", None, data / "fann/diabetes.test")
    assert len(diabetes.test) == 384 and linear_baseline(diabetes)["accuracy"] > 0.74
    assert load_dataset(data / "fann/xor.data", None).test.targets.ravel().tolist() == [0, 1, 1, 0]
    assert not load_dataset(data / "fann/scaling.data", None).encoding.is_classification


@pytest.mark.parametrize(
    "content",
    [
        "SOLD,Garden,extra,extra,Town ,tax,area,price\n2024-03-02,TRUE,a,b, wien,7%,1250,\n",
        "area;tax;town;garden;sold\n1.250;7,0 %;Wien;1;02/03/2024\n",
        'area,tax,town,garden,sold\n"1,250",0.07,Wien,yes,2 March 2024\n',
        "area,tax,town,garden,sold\n1250.0,7,Wien,yes,2024/3/2\n",
    ],
)
def test_prediction_takes_another_layout_and_format(save, houses, content):
    expected = houses.encoding.encode(read_table(save(QUERY)))
    np.testing.assert_allclose(houses.encoding.encode(read_table(save(content))), expected, rtol=1e-6)


def test_a_new_category_counts_as_none_with_a_note(save, houses):
    notes = []
    inputs = houses.encoding.encode(read_table(save(QUERY.replace("Wien", "Oslo"))), notes)
    assert inputs[0, 2:5].tolist() == [0, 0, 0]
    assert "'Oslo'" in notes[0] and "line 2" in notes[0]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [("area", "aera", "Did you mean aera"), ("1250", "big", "line 2, column 'area'"), ("7%", "7 kg", "unit")],
)
def test_prediction_refuses_what_it_cannot_read(save, houses, old, new, message):
    with pytest.raises(UserError, match=message):
        houses.encoding.encode(read_table(save(QUERY.replace(old, new))))


def test_written_cells_are_never_formulas(save):
    table = read_table(save('=name,x\n@a,-1.5e-3\n"\t+b","-$1,200"\n"c;=1",-1+2\nwell-kept,007\n'))
    assert list(csv.reader(io.StringIO(written(table, ["=d", "-1", "\uff1de", "f"])))) == [
        ["'=name", "x", "prediction"],
        ["'@a", "-1.5e-3", "'=d"],
        ["'\t'+b", "-$1,200", "-1"],
        ["c;'=1", "'-1+2", "'\uff1de"],
        ["well-kept", "007", "f"],
    ]


def test_several_targets_get_a_prediction_each(save):
    path = save("3 1 2\n1\n5 -6\n2\n7 8\n3\n9 1\n")
    dataset = load_dataset(path, None)
    lines = written(read_table(path), dataset.encoding.decode(dataset.test.targets).round(4)).splitlines()
    assert lines[:2] == ["input_1,output_1,output_2,prediction_1,prediction_2", "1,5,-6,5,-6"]


SCRAPS = [
    *',;\t\n\r" .-%$(=0#\0é',
    "1e99",
    "1e-300",
    "NA",
    "Total",
    "9" * 400,
    "1.234",
    "31/12/9999",
    "sep=;\n",
]
DAMAGE = st.tuples(
    st.floats(0, 1),
    st.sampled_from([0, 0, 1, 3, 40, 5000]),
    st.sampled_from([scrap.encode() for scrap in SCRAPS]) | st.binary(max_size=3),
)
SAMPLES = [
    (HOUSES, "price"),
    (HOUSES, "town"),
    ("x;y\n1,5;2\n2,5;3\n4;7\nTotal;12\n", "y"),
    ("4 2 1\n0 0\n0\n0 1\n1\n1 0\n1\n1 1\n0\n", None),
]


@settings(max_examples=400)
@given(st.sampled_from(SAMPLES), st.lists(DAMAGE, min_size=1, max_size=3))
def test_a_damaged_table_is_refused_or_valid(save, sample, damage):
    content, target = sample[0].encode(), sample[1]
    for place, cut, scrap in damage:
        start = int(place * len(content))
        content = content[:start] + scrap + content[start + cut :]
    try:
        dataset = load_dataset(save(content), target)
    except UserError as error:
        assert "table.csv" in str(error)
    else:
        assert_valid(dataset)


def places_in(stored):
    for key, value in stored.items() if isinstance(stored, dict) else enumerate(stored):
        yield stored, key
        if isinstance(value, dict | list):
            yield from places_in(value)


@pytest.mark.parametrize("target", ["price", "town"])
def test_a_damaged_encoding_is_refused_or_valid(save, target):
    path = save(HOUSES)
    stored, table = load_dataset(path, target).encoding.to_json(), read_table(path)
    for holder, key in list(places_in(stored)):
        original = holder[key]
        for holder[key] in (None, "x", [], {}, 0, -1e100, 1e-100, 1e308, 10**400, float("nan")):
            try:
                encoding = Encoding.from_json(stored)
                inputs = encoding.encode(table)
            except UserError:
                continue
            assert np.isfinite(inputs).all() and np.isfinite(encoding.input_bounds).all()
            assert len(encoding.decode(encoding.target_bounds)) == 2
        holder[key] = original
    with pytest.raises(UserError, match="version"):
        Encoding.from_json({**stored, "version": 2})


def test_identical_rows_share_a_set(save):
    dataset = load_dataset(save("x,y\n" + "".join(f"{n},{n * n}\n" for n in range(100)) * 2), "y")
    assert len(dataset.test) >= 20 and dataset.test.count_among(dataset.train, dataset.validation) == 0


def test_rows_that_repeat_by_chance_are_dealt_singly_with_a_note(save):
    dataset = load_dataset(save("x,y\n" + "".join(f"{n % 20},{n % 3}\n" for n in range(200))), "y")
    assert len(dataset.test) == 40 and "may be in different sets" in dataset.notes[0]


def test_the_prediction_column_gets_a_name_of_its_own(save):
    assert written(read_table(save("x,Prediction\n1,2\n")), [3.0]) == "x,Prediction,new_prediction\n1,2,3\n"
