import pytest

from newspop.files.opening import FileOptions
from newspop.offline.labelled_posts import read_labelled
from newspop_stream.errors import NewspopError
from newspop_stream.messages.mapping import FieldMapping


@pytest.fixture
def read(tmp_path):
    def reading(*contents, **options):
        paths = [tmp_path / f"{number}.csv" for number in range(len(contents))]
        for path, content in zip(paths, contents, strict=True):
            path.write_bytes(content.encode(errors="surrogateescape"))
        texts, relevant, criteria = read_labelled(paths, FileOptions(**options))
        return texts, relevant.tolist(), {name: labels.tolist() for name, labels in criteria.items()}

    return reading


@pytest.mark.parametrize(
    "content",
    [
        "text,wide scope,relevant\na,0,1\nb,1,0\n",
        "My labels\n\nText;Wide Scope;Relevant\r\na;FALSE;TRUE\r\n;;\r\nb;yes;no\r\n",
        "text,wide_scope,relevant\na,0.0,1.0\nb,1.0,0.0\n",
        "text;wide_scope;relevant\na;0,00;1,00\nb;1,00;0,00\n",
        'text,wide_scope,relevant\na,3 3 4,"[5, 4, 1]"\nb,4;4,3|4\n',
        "text,wide_scope,relevant\na,1,4\nb,5,3.5\n",
        "text;wide_scope;relevant\na;1;4,0\nb;5;3,50\n",
        "text,wide_scope,relevant\na,1,1\nb,5,2\na,2,5\nb,4,5\na,5,4\nb,1,3\n",
        '{"text": "a", "wide_scope": false, "relevant": [4, 5, 2]}\n'
        '{"text": "b", "wide_scope": 1, "relevant": ["3", "5", "1"]}',
        "text,wide_scope,relevant\na,０,1.0E+00\nb,１,0.0E+00\n",
    ],
)
def test_labels_and_ratings_as_people_write_them(read, content, capsys):
    assert read(content) == (["a", "b"], [True, False], {"wide_scope": [False, True]})
    assert capsys.readouterr().err == ""


def test_other_columns_are_not_criteria(read, capsys):
    assert read("id,text,likes,by,novel,relevant\n1,a,40,x,1,1\n2,b,0,y,0,0\n")[2] == {"novel": [True, False]}
    assert capsys.readouterr().err.endswith("too few of their cells are labels: likes, by\n")


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("c,1,4", "relevant: expected 0 or 1, got '4'"),
        ("c,maybe,1", "novel: expected 0 or 1, got 'maybe'"),
        ("c,,1", "novel: it is missing"),
        (",1,1", "text: it is missing"),
        ("caf\udce9,1,1", "text: it is not UTF-8"),
        ("c,1,1,1", "the row has 4 cells"),
    ],
)
def test_a_bad_row_is_reported_and_skipped(read, capsys, row, reason):
    content = "text,novel,relevant\n" + "a,1,1\nb,0,0\n" * 3 + row
    assert read(content) == (["a", "b"] * 3, [True, False] * 3, {"novel": [True, False] * 3})
    report, total = capsys.readouterr().err.splitlines()
    assert f"0.csv:8: {reason}" in report
    assert total == "skipped 1 bad row"
    with pytest.raises(NewspopError, match=reason):
        read(content, strict=True)


@pytest.mark.parametrize(("cell", "reason"), [("0", "expected ratings from 1 to 5"), ("3,5", "3,5 may be one rating")])
def test_a_bad_rating_is_reported(read, capsys, cell, reason):
    assert read(f"text;relevant\na;5\nb;1\nc;{cell}\nd;2\n")[:2] == (["a", "b", "d"], [True, False, False])
    assert f"0.csv:4: relevant: {reason}" in capsys.readouterr().err


def test_files_are_joined_by_their_columns_names(read):
    first, second = "text,x,y,relevant\na,1,0,1\n", "relevant,y,x,text\n0,1,0,b\n"
    assert read(first, second) == (["a", "b"], [True, False], {"x": [True, False], "y": [False, True]})


def test_the_text_may_have_another_name(read):
    assert read("tweet,relevant\na,1\n", mapping=FieldMapping({"text": ["Tweet"]})) == (["a"], [True], {})


@pytest.mark.parametrize(
    ("contents", "reason"),
    [
        (["text,relevant\n"], "no usable row"),
        (["text,novel\na,1\n"], "no row has `relevant`"),
        (["tweet,relevant\na,1\n"], "no row has `text`"),
        (["text,x,relevant\na,1,1\n", "text,relevant\nb,0\n"], r"its criteria \(none\) are not those of"),
    ],
)
def test_a_file_that_cannot_be_used_is_an_error(read, contents, reason):
    with pytest.raises(NewspopError, match=reason):
        read(*contents)
