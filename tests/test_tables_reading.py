import numpy as np
import pytest

from evoarena.errors import UserError
from evoarena.tables import limits, load_dataset, read_table

CLEAN = """\
area,floor,garden,town,sold,price
1234.5,3,yes,Zürich,2024-01-05,250000
87.25,-2,no,Köln,2024-02-15,1200000
60.5,4,no,Köln,2024-03-25,99000
71,1,yes,Bern,2024-03-02,98000
90,0,no,Bern,2024-04-09,153000
"""
HEADER, *ROWS = CLEAN.splitlines(keepends=True)
SEMICOLONS = CLEAN.replace(",", ";")
AND_ROWS = [[a, b, c, 1 - (a & b & c), a & b & c] for a in (0, 1) for b in (0, 1) for c in (0, 1)]
AND_PAIRS = "".join("{} {} {}\n{} {}\n".format(*row) for row in AND_ROWS)
AND_PASTED = "A\tB\tC\tOutput A\tOutput B\n" + "".join(
    "\t".join(f"{x}.0" for x in r) + "\n" for r in AND_ROWS
)


@pytest.fixture
def load(tmp_path):
    def load(content, target="price", **options):
        path = tmp_path / "table.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_dataset(path, target, **options)

    return load


def retyped(column, *cells, separator=";"):
    rows = [line.split(",") for line in CLEAN.splitlines()]
    for row, cell in zip(rows[1:], cells, strict=False):
        row[rows[0].index(column)] = cell
    return "".join(separator.join(row) + "\n" for row in rows)


SAME_AS_CLEAN = {
    "decimal commas": SEMICOLONS.replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r"),
    "sep line": "sep=;\n" + SEMICOLONS,
    "title": "Sales, spring 2024\n\n" + CLEAN,
    "padded title": "Sales;;;;;\nRows;5;;;;\n;;;;;\n" + SEMICOLONS,
    "group names": "House,,,Place,Sale,\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n \n,,,,,\n"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "spaces": CLEAN.replace(",", " , "),
    "code fence": f"```csv\n{CLEAN}```\n",
    "repeated header": "".join([HEADER, *ROWS[:2], HEADER, *ROWS[2:]]),
    "row numbers": "," + HEADER + "".join(f"{n},{row}" for n, row in enumerate(ROWS)),
    "ids": "House ID," + HEADER + "".join(f"{n * 7},{row}" for n, row in enumerate(ROWS)),
    "total": CLEAN + "Total,,,,,1800000\n",
    "total and average": CLEAN + "Total:,6,,,,1800000\nAverage,1.2,,,,360000\n",
    "unlabelled total": CLEAN + ",,,,,1800000\n",
    "yes and no": retyped("garden", "TRUE", "No ", "0", "y", "false"),
    "label case": retyped("town", "Zu\u0308rich", "Köln", " KÖLN ", "Bern", "bern"),
    "dollars": retyped("price", '"$250,000"', '"$1,200,000.00"', "99000", "USD 98000", separator=","),
    "euros": retyped("price", "250.000 €", "1.200.000,00 €", "99.000 €"),
    "point known from another column": retyped("price", "250,000", "1200000", "99,000"),
    "grouping": retyped("price", "250\u202f000", "12,00,000", "99'000", "9.8e4"),
    "brackets": retyped("floor", "+3", "(2)"),
    "typographic minus": retyped("floor", "3", "\u22122"),
    "trailing minus": retyped("floor", "3", "2-"),
    "percent": retyped("floor", "3%", "-2 %", "4%", "1%", "0%"),
    "units": retyped("area", "1234.5 m²", "87.25 m²", "60.5m²", "71 m²", "90 m²"),
    "day first": retyped("sold", "05.01.2024", "15.02.2024", "25.3.24", "2 Mar 2024", "April 9, 2024"),
    "month names": retyped("sold", "5 Jan 2024", "15 Feb 2024", "25 Mar 2024", "2 Mar 2024", "9 Apr 2024"),
    "month first": retyped("sold", "1/5/2024", "2/15/2024 12:00 AM", "2024-03-25T01:00:00+01:00"),
}


@pytest.mark.parametrize("name", SAME_AS_CLEAN)
def test_a_table_as_people_save_it_gives_the_clean_result(load, name):
    clean, saved = load(CLEAN), load(SAME_AS_CLEAN[name])
    np.testing.assert_array_equal(saved.train.inputs, clean.train.inputs)
    assert saved.encoding.decode(saved.train.targets) == pytest.approx([250e3, 1200e3, 99e3, 98e3, 153e3])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Title\n\n" + CLEAN.replace("60.5", "6o.5"), "line 6, column 'area': '6o.5' is not a number"),
        (retyped("area", "12", "1O"), "line 3, column 'area': '1O'"),
        (retyped("area", "12", "inf"), "line 3, column 'area'"),
        (retyped("area", "12", "1e999"), "line 3, column 'area'.*limit"),
        (retyped("area", "12", "1_000"), "line 3, column 'area'"),
        (retyped("area", "12", "#DIV/0!"), "line 3, column 'area'"),
        (retyped("area", "1", "2", "soon", "soon", "soon"), "line 4, column 'area'"),
        (retyped("area", "1.5", "2,5"), "line 3, column 'area'.*decimal mark"),
        (retyped("area", "1.250", "2", "3"), "line 2, column 'area'.*1.25 or 1250.*`decimal`"),
        (retyped("price", "$5", "€6", "$7"), "line 3, column 'price'"),
        (retyped("floor", "5%", "0.06", "7%", "1%", "2%"), "line 3, column 'floor'"),
        (retyped("sold", "01/02/2024"), "line 2, column 'sold'.*`day_first`"),
        (retyped("sold", "2024-02-30"), "line 2, column 'sold'.*not a date"),
        (CLEAN.replace("99000", "99,000"), "line 4.*'000' comes after the last column, 'price'"),
        (CLEAN.replace("60.5,", ""), "line 4.*ends before column 'price'"),
        (CLEAN.replace("Zürich", '"Zürich'), "line 2.*quote"),
        (CLEAN.replace("floor", "Area"), "columns 1 and 2 are both named"),
        (CLEAN.replace("price", "prices"), "no column 'price'. Did you mean prices"),
        (CLEAN + "Total,,,,,5\n", "line 7.*total row"),
        ("".join([HEADER, *ROWS[:2], "Subtotal,,,,,1450000\n", *ROWS[2:]]), "line 4.*subtotal"),
        ("".join([HEADER, "m²,,,,,EUR\n", *ROWS]), "line 2.*units"),
        ("1,2,3\n4,5,6\n", "line 1: expected column names"),
        ("x,price\n1,€250.000\n2,€99.000\n", "line 2, column 'price'.*`decimal`"),
        (HEADER, "no rows"),
        ("", "empty"),
        (b"PK\x03\x04\x14", "Save it as CSV"),
    ],
)
def test_doubt_is_refused_with_its_place(load, content, message):
    with pytest.raises(UserError, match=message):
        load(content)


def test_options_settle_what_the_file_cannot(load):
    doubtful = retyped("area", "1.250", "2", "3")
    assert load(doubtful, decimal=",").encoding.features[0].scale.high == 1250
    assert load(doubtful, decimal=".").encoding.features[0].scale.low == 1.25
    assert load(retyped("sold", "01/02/1970"), day_first=True).encoding.features[4].scale.low == 31
    assert load("a,b,c,d,e,f\n" + CLEAN, header_line=2).encoding.input_names[0] == "area"
    cyrillic = "price,town\n1,Ufa\n2,Пермь\n".encode("cp1251")
    assert load(cyrillic, charset="cp1251").encoding.input_names == ["town=Пермь"]
    assert "floor=3+" in load(retyped("floor", "3+"), categories="floor").encoding.input_names
    assert "floor" not in load(retyped("floor", "3+"), ignore=["Floor"]).encoding.input_names


@pytest.mark.parametrize(
    "option", ["decimal", "day_first", "separator", "header_line", "charset", "decimals"]
)
def test_a_bad_option_is_named(load, option):
    with pytest.raises(UserError, match=option):
        load(CLEAN, **{option: "x"})


@pytest.mark.parametrize("spelling", ["", "NA", "n/a", "NaN", "#N/A", "-", "None"])
def test_an_empty_number_gets_the_median_and_a_note(load, spelling):
    dataset = load(retyped("floor", spelling))
    np.testing.assert_allclose(dataset.train.inputs[0, 1], (0.5 - 0.75) / np.std([-2, 4, 1, 0]), rtol=1e-6)
    assert any("'floor': empty on line 2" in note for note in dataset.notes)


def test_a_row_without_a_target_is_left_out_with_a_note(load):
    dataset = load(retyped("price", "1", ""))
    assert dataset.train.positions.tolist() == [0, 2, 3, 4]
    assert any("no target on line 3" in note for note in dataset.notes)


def test_a_last_row_graded_average_is_data(load):
    assert len(load("grade,price\ngood,9\npoor,1\ngood,8\nAverage,5\n").train) == 4


def test_a_tick_box_column_is_an_input(load):
    assert load("pool,price\nx,9\n,1\nX,8\n").train.inputs.ravel().tolist() == [1, -1, 1]


@pytest.mark.parametrize(
    "content",
    [
        "8 3 2\n" + AND_PAIRS,
        ("8 3 2 " + AND_PAIRS).replace("\n", " "),
        ("# AND\n8\t3\t2\n\n" + AND_PAIRS + "the end").replace("\n", "\r\n").encode("utf-8-sig"),
        "8 3 2\n" + AND_PAIRS.replace("0", "-1"),
        AND_PASTED,
        AND_PASTED.replace("\t", "    "),
    ],
)
def test_the_and_gate_needs_no_target(load, content):
    dataset = load(content, None)
    assert dataset.whole and dataset.encoding.is_classification
    assert (dataset.test.inputs > 0).tolist() == [row[:3] for row in AND_ROWS]
    assert dataset.test.targets.ravel().tolist() == [0] * 7 + [1]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("9 3 2\n" + AND_PAIRS, "45 numbers, but 40 follow"),
        ("7 3 2\n" + AND_PAIRS, "35 numbers, but 40 follow"),
        ("8 3 2\n" + AND_PAIRS.replace("1 1 1\n0 1", "1 1 1\n0 l"), "line 17, column 'output_2'"),
        ("999999999999 3 2\n" + AND_PAIRS, "promises"),
        (AND_PAIRS, "counts"),
    ],
)
def test_a_damaged_fann_file_is_refused(load, content, message):
    with pytest.raises(UserError, match=message):
        load(content, None)


@pytest.mark.parametrize("limit", ["FILE_BYTES", "CELLS", "COLUMNS", "CATEGORIES", "INPUTS", "ENCODED_CELLS"])
def test_limits(load, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 2)
    with pytest.raises(UserError, match="past the limit of 2"):
        load(CLEAN)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(UserError, match=r"absent\.csv"):
        read_table(tmp_path / "absent.csv")


def column_of(*cells):
    return "x;y\n" + "".join(f"{cell};{n}\n" for n, cell in enumerate(cells))


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["250.000,-", "120,50-", "120-", "7,--"], [250_000, -120.5, -120, 7]),
        (["CHF 450.\u2013", "CHF 1'200.\u2014", "CHF -3.-"], [450, 1200, -3]),
        ([" $-   ", " $5.50 ", " $(2.00)"], [0, 5.5, -2]),
        (["1 year", "6 years", "2 years"], [1, 6, 2]),
        *(
            ([form.format(n) for n in (12, 450, 1200)], [12, 450, 1200])
            for form in [
                "${}/mo",
                "R {}",
                "{} €/m²",
                "NZD {}",
                "RM{}",
                "Fr. {}.00",
                "'{}",
                '="{}"',
                "{} km/h",
            ]
        ),
    ],
)
def test_amounts_are_numbers(load, cells, numbers):
    dataset = load(column_of(*cells), "x")
    assert dataset.encoding.decode(dataset.train.targets) == pytest.approx(numbers, abs=0.02)


@pytest.mark.parametrize(
    "cells", [["1A", "2A", "3A"], ["ca. 120", "ca. 450", "ca. 80"], ["~1.5", "~2", "~7"]]
)
@pytest.mark.parametrize("target", ["x", "y"])
def test_what_may_be_an_amount_or_a_code_is_refused(load, cells, target):
    with pytest.raises(UserError, match=r"line 2, column 'x'.*`categories`"):
        load(column_of(*cells), target)
    assert len(load(column_of(*cells), target, categories="x").train) == 3


@pytest.mark.parametrize(
    ("cells", "options"),
    [
        (["Q1", "Q2", "Q3"], {}),
        (["R1", "R2", "R3"], {}),
        (["AS", "EU", "NA"], {}),
        (["+", "-"], {}),
        (["?", "high", "NA"], {"categories": "x"}),
    ],
)
def test_codes_are_labels_and_a_targets_are_listed(load, cells, options):
    dataset = load(column_of(*cells), "x", **options)
    assert dataset.encoding.decode(dataset.train.targets).tolist() == cells
    assert any(", ".join(map(repr, cells)) in note for note in dataset.notes)
    assert load(column_of(*cells), "y", **options).encoding.features[0].labels == cells


def test_na_among_other_labels_is_empty_with_a_note(load):
    assert len(load(column_of("1", "2", "NA"), "x", categories="x").train) == 2
    assert any("tick box" in note for note in load(column_of("yes", "?", "yes"), "y").notes)


@pytest.mark.parametrize(
    ("trained", "asked", "inputs"),
    [(["01", "02"], ["1", "2.0", "002"], [-1, 1, 1]), (["yes", ""], ["no", "TRUE", ""], [-1, 1, -1])],
)
def test_labels_match_other_spellings(load, tmp_path, trained, asked, inputs):
    encoding = load(column_of(*trained), "y", categories="x").encoding
    (tmp_path / "new.csv").write_text(column_of(*asked))
    assert encoding.encode(read_table(tmp_path / "new.csv")).ravel().tolist() == inputs


@pytest.mark.parametrize(
    "foot", ["Average,2,59", "Median,2,60", "Max,4,70", "Min,1,45\nCount,4,4\nStd dev,1.3,10.3\nTotal,9,235"]
)
def test_summary_rows_are_left_out(load, foot):
    body = "name,rooms,price\na,1,45\nb,2,60\nc,2,60\nd,4,70\n"
    assert len(load(f"{body}{foot}\n").train) == 4
    assert len(load(f"{body}Max,3,50\nTotal,12,285\n").train) == 5


@pytest.mark.parametrize("values", [[100, 200, 150, 250, 300, 1000], [2**n for n in range(25)]])
def test_a_last_row_that_equals_the_sum_by_chance_is_data(load, values):
    assert len(load("x,price\n" + "".join(f"{x},{3 * x}\n" for x in values)).train) == len(values)


@pytest.mark.parametrize(
    "cells", [["80,5", "90,5"], ["1,250", "2,100"], ["80", "", "90"]], ids=["marks", "thousands", "empty"]
)
def test_a_file_of_one_column(tmp_path, cells):
    (tmp_path / "one.csv").write_text("\n".join(["area", *cells, "", ""]))
    assert read_table(tmp_path / "one.csv").texts(0) == cells


def test_true_and_false_make_one_hot_targets(load):
    dataset = load("x,a,b,c\n1,True,False,False\n2,False,False,True\n3,False,True,False\n", "a,b,c")
    assert dataset.encoding.decode(dataset.train.targets).tolist() == ["a", "c", "b"]


def test_a_title_taken_for_the_header_leads_to_the_option(load):
    with pytest.raises(UserError, match="`header_line` to 2"):
        load("Report,2024,Q1\na,b,y\n1,2,3\n4,5,6\n", "y")


@pytest.mark.parametrize(
    ("other", "words"), [("1 4 2\n0 0 0 0\n1 0\n", "4 inputs"), ("1 3 3\n0 0 0\n1 0 0\n", "3 outputs")]
)
def test_a_fann_file_with_other_counts_is_refused(load, tmp_path, other, words):
    (tmp_path / "other.data").write_text(other)
    with pytest.raises(UserError, match=words):
        load("8 3 2\n" + AND_PAIRS, None, test_path=tmp_path / "other.data")
