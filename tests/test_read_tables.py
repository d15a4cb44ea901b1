"""`read` on text tables and spreadsheets: dialects, column roles and errors."""

import gzip

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from helpers.datasets import LOADED, read

X = np.random.RandomState(0).normal(size=(30, 3)).round(4)
INTEGER_LABELS = np.arange(30) % 3
TEXT_LABELS = np.array(["no", "walking up", "class 1"])[INTEGER_LABELS]
FEATURE_NAMES = ["height", "width", "mass"]
FEATURES = pd.DataFrame(X, columns=FEATURE_NAMES)
TABLE = FEATURES.assign(species=TEXT_LABELS)
CSV_TEXT = TABLE.to_csv(index=False, lineterminator="\n")


@pytest.fixture
def write_file(tmp_path):
    def write(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


def replace_line(line_number, text):
    lines = CSV_TEXT.splitlines()
    lines[line_number - 1] = text
    return "\n".join(lines)


TEXT_BY_DIALECT = {
    "commas": CSV_TEXT,
    "tabs": TABLE.to_csv(index=False, sep="\t"),
    "pipes": TABLE.to_csv(index=False, sep="|"),
    "spaces": TABLE.to_csv(index=False, sep=" "),
    "padded": CSV_TEXT.replace(",", " , "),
    "decimal commas": TABLE.to_csv(index=False, sep=";", decimal=","),
    "decimal commas and spaces": TABLE.to_csv(index=False, sep=" ", decimal=","),
    "quoted decimal commas": TABLE.to_csv(index=False, decimal=","),
    "all quoted": TABLE.to_csv(index=False, quoting=1),
    "BOM and CRLF": "\ufeff" + CSV_TEXT.replace("\n", "\r\n"),
    "CR": CSV_TEXT.replace("\n", "\r"),
    "blank rows": "\n" + CSV_TEXT.replace("\n", "\n\n,,,\n  \n"),
    "trailing delimiters": CSV_TEXT.replace("\n", ",\n"),
    "empty first column": "".join(f",{line}\n" for line in CSV_TEXT.splitlines()),
    "title": "Field study, 2024\n\n" + CSV_TEXT,
    "padded title": "Field study,,,\nExported,2024,,\n,,,\n" + CSV_TEXT,
    "delimiter hint": "sep=;\n" + CSV_TEXT.replace(",", ";"),
    "units": CSV_TEXT.replace("species\n", "species\ncm,cm,kg,-\n"),
    "comment header": "# " + CSV_TEXT,
    "index": TABLE.to_csv(),
    "shuffled index": TABLE.set_axis(np.arange(30) * 7 % 30).to_csv(),
    "named index": TABLE.set_axis(np.arange(30) + 500).to_csv(index_label="ID"),
    "index as R writes it": TABLE.to_csv(index_label=False),
    "row names": TABLE.set_axis([f"s{i}" for i in range(30)]).to_csv(index_label="specimen"),
    "labels first": TABLE[["species", *FEATURE_NAMES]].to_csv(index=False),
}


@pytest.mark.parametrize("dialect", TEXT_BY_DIALECT)
def test_read_any_dialect_returns_same_data(write_file, dialect):
    data = read(write_file(TEXT_BY_DIALECT[dialect]))
    assert_allclose(data.X, X, rtol=1e-14)
    assert_array_equal(data.y, TEXT_LABELS)
    assert data.feature_names == FEATURE_NAMES
    assert data.class_names == sorted(set(TEXT_LABELS))


@pytest.mark.parametrize("columns", [[*FEATURE_NAMES, "species"], ["species", *FEATURE_NAMES]])
@pytest.mark.parametrize("delimiter", ",;\t")
def test_read_text_column_without_header_returns_it_as_labels(write_file, columns, delimiter):
    data = read(write_file(TABLE[columns].to_csv(index=False, header=False, sep=delimiter)))
    assert_allclose(data.X, X)
    assert_array_equal(data.y, TEXT_LABELS)
    assert data.feature_names is None


def test_read_gzip_or_xlsx_returns_same_data(write_file, tmp_path):
    TABLE.to_excel(tmp_path / "workbook.XLSX", startrow=2, startcol=1, engine="openpyxl")
    for path in (
        tmp_path / "workbook.XLSX",
        write_file(gzip.compress(CSV_TEXT.encode()), "table.csv.gz"),
    ):
        assert_allclose(read(path).X, X)
        assert_array_equal(read(path).y, TEXT_LABELS)


def test_read_several_sheets_requires_variable(tmp_path):
    with pd.ExcelWriter(tmp_path / "workbook.xlsx") as workbook:
        TABLE[:9].to_excel(workbook, sheet_name="Train")
        TABLE[9:].to_excel(workbook, sheet_name="Test")
    with pytest.raises(ValueError, match="Train.*Test.*variable="):
        read(tmp_path / "workbook.xlsx")
    assert_allclose(read(tmp_path / "workbook.xlsx", variable="test").X, X[9:])


@pytest.mark.parametrize("name", ["label", "Class", "TARGET", "y"])
def test_read_column_named_as_labels_excludes_it_from_features(write_file, name):
    path = write_file(
        FEATURES.assign(**{name: INTEGER_LABELS}, Subject=np.arange(30) // 6).to_csv(index=False)
    )
    assert_array_equal(read(path).y, INTEGER_LABELS)
    assert_array_equal(read(path).groups, np.arange(30) // 6)
    assert read(path, labels=False).y is None
    assert read(path).feature_names == read(path, labels=False).feature_names == FEATURE_NAMES


@pytest.mark.parametrize("column_index", [0, 2, 3])
@pytest.mark.parametrize("header", [False, True])
def test_read_categorical_integer_column_requires_labels(write_file, column_index, header):
    table = FEATURES.copy()
    table.insert(column_index, "cultivar", INTEGER_LABELS)
    path = write_file(table.to_csv(index=False, header=header))
    with pytest.raises(ValueError, match="could be the labels.*labels=False"):
        read(path)
    for column in (
        column_index,
        str(column_index),
        column_index - 4,
        "CULTIVAR" if header else column_index,
    ):
        assert_array_equal(read(path, labels=column).y, INTEGER_LABELS)
        assert_allclose(read(path, labels=column).X, X)
    assert read(path, labels=False).X.shape == (30, 4)


def test_read_pixel_table_requires_labels_only_with_extra_column(write_file):
    pixels = pd.DataFrame(np.random.RandomState(0).randint(0, 9, (30, 6)))
    path = write_file(pixels.assign(digit=INTEGER_LABELS).to_csv(index=False, header=False))
    with pytest.raises(ValueError, match="could be the labels"):
        read(path, image_shape=(2, 3))
    assert_array_equal(read(path, -1, image_shape=(2, 3)).images, pixels.values.reshape(30, 2, 3))
    path = write_file(pixels.to_csv(index=False, header=False))
    assert_array_equal(read(path, image_shape=(2, 3)).X, pixels)


def test_read_x_and_y_columns_returns_both_as_features(write_file):
    data = read(write_file(pd.DataFrame({"x": X[:, 0], "y": X[:, 1]}).to_csv(index=False)))
    assert data.y is None
    assert_allclose(data.X, X[:, :2])


def test_read_index_without_header_drops_it_or_requires_ignore(write_file):
    path = write_file(FEATURES.to_csv(header=False))
    assert_allclose(read(path).X, X)
    assert "without column 0" in read(path).source
    assert read(path, ignore=[]).X.shape == (30, 4)
    path = write_file(FEATURES.set_axis(np.arange(30) * 3 + 100).to_csv(header=False))
    with pytest.raises(ValueError, match=r"could be an index.*ignore=\[0\]"):
        read(path)
    assert_allclose(read(path, ignore=[0]).X, X)


@pytest.mark.parametrize("index", [False, True])
def test_read_numeric_header_excludes_it_from_samples(write_file, index):
    assert_allclose(read(write_file(pd.DataFrame(X).to_csv(index=index))).X, X)
    spectra = pd.DataFrame(X, columns=[400, 410, 420]).assign(label=TEXT_LABELS)
    assert_allclose(read(write_file(spectra.to_csv(index=index))).X, X)


def test_read_ambiguous_first_row_requires_header(write_file):
    path = write_file(pd.DataFrame(X[:, :2]).to_csv(index=False))
    with pytest.raises(ValueError, match="line 1 .* header=True"):
        read(path)
    assert [len(read(path, header=header)) for header in (True, False)] == [30, 31]


@pytest.mark.parametrize("line", [2, 3, 20, 31])
@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1.5,oops,2.5,no", "column 'width' contains 'oops'"),
        ("1.5,,2.5,no", "column 'width' contains a missing value"),
        ("NA,NA,NA,no", "column 'height' contains a missing value"),
        ("1.5,inf,2.5,no", "column 'width' contains 'inf'"),
        ("1.5,0.5,2.5,", "column 'species' contains a missing value"),
        ("1.5,0.5,2.5,no,7", "has more cells"),
    ],
)
def test_read_invalid_cell_reports_line_and_column(write_file, line, text, message):
    with pytest.raises(ValueError, match=f"line {line},? {message}"):
        read(write_file(replace_line(line, text)))


@pytest.mark.parametrize("index_cell", ["Total", ""])
def test_read_summary_row_reports_line(write_file, index_cell):
    with pytest.raises(ValueError, match="line 32"):
        read(write_file(FEATURES.to_csv(index_label="id") + f"{index_cell},1.5,2.5,3.5\n"))


def test_read_unicode_minus_in_first_row_reports_invalid_number(write_file):
    with pytest.raises(ValueError, match="line 2, column 'a' contains '−1.5'"):
        read(write_file("a,b\n−1.5,−2.5\n0.5,1.5\n2.5,0.5\n"))


def test_read_full_precision_floats_round_trips_exactly(tmp_path):
    values = np.random.RandomState(0).normal(size=(20, 3000))
    np.savetxt(tmp_path / "wide.txt", values)
    assert_array_equal(read(tmp_path / "wide.txt").X, values)


@pytest.mark.skipif(pd.__version__.startswith("2."), reason="pandas 2 parses them as text")
def test_read_integers_above_64_bits_returns_floats(write_file):
    data = read(write_file(f"a,b\n0.5,{10**22}\n1.5,2\n"))
    assert_array_equal(data.X, [[0.5, 1e22], [1.5, 2]])


def test_read_numeric_table_with_blank_lines_reports_file_line_number(write_file):
    with pytest.raises(ValueError, match="line 4, column 'b' contains 'inf'"):
        read(write_file("a,b\n0.5,1.5\n\n2.5,inf\n"))


def test_read_long_row_after_preview_reports_line(write_file):
    with pytest.raises(ValueError, match="line 122"):
        read(write_file(CSV_TEXT + CSV_TEXT.split("\n", 1)[1] * 3 + "1,2,3,no,4,5\n"))


@pytest.mark.parametrize("decimal_mark", ",.")
def test_read_ambiguous_thousands_separator_requires_decimal(write_file, decimal_mark):
    path = write_file("a;b\n1,234;2,500\n7,125;3,000\n".replace(",", decimal_mark))
    with pytest.raises(ValueError, match=f'1{decimal_mark}234 .*decimal="{decimal_mark}"'):
        read(path)
    assert_allclose(read(path, decimal=decimal_mark).X, [[1.234, 2.5], [7.125, 3]])


def test_read_second_text_column_requires_ignore_or_groups(write_file):
    path = write_file(TABLE.assign(site=["north", "south"] * 15).to_csv(index=False))
    with pytest.raises(ValueError, match="'species' or 'site' could be the labels"):
        read(path)
    with pytest.raises(ValueError, match=r"ignore=\['site'\]"):
        read(path, labels="species")
    assert_allclose(read(path, ignore="site").X, X)
    assert read(path, groups="site").groups[1] == "south"


def test_read_numbers_with_units_raises_value_error(write_file):
    with pytest.raises(ValueError, match="'mass' could be the labels"):
        read(write_file(FEATURES.assign(mass=[f"{x} kg" for x in X[:, 2]]).to_csv(index=False)))


def test_read_labels_differing_in_case_warns(write_file):
    with pytest.warns(UserWarning, match="'No' and 'no'"):
        assert len(read(write_file(replace_line(5, "1.5,0.5,2.5,No"))).class_names) == 4


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_read_non_utf8_text_requires_encoding(write_file, encoding):
    path = write_file(CSV_TEXT.replace("height", "höhe").encode(encoding))
    with pytest.raises(ValueError, match="encoding="):
        read(path)
    assert read(path, encoding=encoding).feature_names[0] == "höhe"


@pytest.mark.parametrize(
    "labels", [INTEGER_LABELS, np.array(["up", "walking down", "sit"])[INTEGER_LABELS]]
)
@pytest.mark.parametrize(
    "format_labels",
    [
        lambda y: y.to_csv(index=False, header=False),
        lambda y: "\ufeff" + y.to_csv(index=False, header=["activity"], lineterminator="\r\n\r\n"),
        lambda y: y.to_csv(index_label="id", header=["activity"]),
        lambda y: y.to_csv(),
        lambda y: y.to_csv(header=False),
        lambda y: ",".join(map(str, y)),
    ],
    ids=["column", "header", "id", "pandas", "index", "row"],
)
def test_read_labels_file_in_any_layout_returns_labels(write_file, labels, format_labels):
    path = write_file(FEATURES.to_csv(index=False))
    label_file = write_file(format_labels(pd.Series(labels)), "y.txt")
    data = read(path, labels="y.txt")
    assert_array_equal(data.y, labels)
    assert data.class_names == [str(label) for label in np.unique(labels)]
    assert LOADED[-1]["user_files"] == [str(path), str(label_file)]
    assert data.source == "The file table.csv, with labels from y.txt"


def test_read_column_equal_to_labels_file_drops_it(write_file):
    path = write_file(FEATURES.assign(c=INTEGER_LABELS).to_csv(index=False, header=False))
    assert_allclose(read(path, write_file("\n".join(map(str, INTEGER_LABELS)), "y.txt")).X, X)


def test_read_transposed_table_requires_samples(write_file):
    path = write_file(pd.DataFrame(X.T).to_csv(index=False, header=False, sep=" "))
    with pytest.raises(ValueError, match='samples="columns"'):
        read(path)
    assert_allclose(read(path, samples="columns").X, X)
    data = read(write_file(FEATURES.T.to_csv(header=False)), samples="columns")
    assert data.feature_names == FEATURE_NAMES
    assert_allclose(data.X, X)


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("\n \n", {}, "it is empty"),
        ("a,b,label\n", {}, "no rows under the header"),
        ("# \n.0.5,a\n0.5,a\n1b.", {}, "table.csv"),
        ("a\nNA\nb\n", {"samples": "columns"}, "table.csv"),
        (CSV_TEXT, {"labels": "kind"}, "no column or file 'kind'.*'height', 'width'"),
        (CSV_TEXT, {"labels": 4}, "no column or file 4"),
        (CSV_TEXT, {"labels": [1, 2]}, "labels must be a file, a name"),
        (CSV_TEXT, {"image_shape": (2, 2)}, "does not fit samples of 3 values"),
        (CSV_TEXT, {"image_shape": 3}, r"must be \(height, width\)"),
        (CSV_TEXT, {"order": "R"}, "order must be one of C, F"),
        (CSV_TEXT, {"header": 2}, "header must be True or False"),
    ],
)
def test_read_invalid_content_or_argument_raises_value_error(write_file, content, options, message):
    with pytest.raises(ValueError, match=message):
        read(write_file(content), **options)


def test_read_missing_file_or_too_few_labels_raises(write_file, tmp_path):
    with pytest.raises(FileNotFoundError, match="absent.csv"):
        read(tmp_path / "absent.csv")
    with pytest.raises(FileNotFoundError, match="absent.txt"):
        read(write_file(CSV_TEXT), labels=tmp_path / "absent.txt")
    with pytest.raises(ValueError, match="30 samples, but there are 2 labels"):
        read(write_file(FEATURES.to_csv()), labels=write_file("0\n1\n", "y.txt"))


@given(
    seed=st.integers(0, 999),
    shape=st.tuples(st.integers(6, 80), st.integers(2, 6)),
    dialect=st.sampled_from([",.", ";.", ";,", "\t.", "\t,", " .", " ,", "|."]),
    header=st.booleans(),
    index=st.booleans(),
    has_labels=st.booleans(),
    title=st.sampled_from(["", "Results\n", "\n\n"]),
)
def test_read_random_table_round_trips(
    tmp_path_factory, seed, shape, dialect, header, index, has_labels, title
):
    rng = np.random.RandomState(seed)
    values = rng.normal(size=shape) * 10.0 ** rng.randint(-8, 8, shape[1])
    frame = pd.DataFrame(values).add_prefix("f")
    if has_labels:
        frame.insert(rng.randint(shape[1] + 1), "kind", np.resize(["yes", "no"], shape[0]))
    path = tmp_path_factory.getbasetemp() / "any.txt"
    delimiter, decimal_mark = dialect
    text = frame.to_csv(sep=delimiter, decimal=decimal_mark, header=header, index=index)
    path.write_bytes((title + text).encode())
    data = read(path)
    assert_allclose(data.X, values, rtol=1e-11)
    assert data.class_names == (["no", "yes"] if has_labels else None)


TOKENS = [*',;\t |\n\n\n\r"#-.0123\0', "1.5", "2,5", "1e999", "NA", "label", "id", "y", "True", "٣"]


@settings(max_examples=400)
@given(tokens=st.lists(st.sampled_from(TOKENS), max_size=40), as_labels=st.booleans())
def test_read_random_text_returns_finite_data_or_names_file(tmp_path_factory, tokens, as_labels):
    path = tmp_path_factory.getbasetemp() / "fuzz.csv"
    samples_path = path.with_suffix(".npy")
    path.write_bytes("".join(tokens).encode())
    np.save(samples_path, X[:4])
    try:
        data = read(samples_path, labels=path) if as_labels else read(path)
    except ValueError as error:
        assert "fuzz." in str(error)
        # Any other cause, such as an IndexError, is a bug in the reader.
        assert isinstance(error.__cause__, ValueError | Warning | None)
    else:
        assert data.X.size and np.isfinite(data.X).all()
        assert data.y is None or len(data.y) == len(data)
