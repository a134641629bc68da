import pandas as pd

from asprinted.cli import main


def test_types_labels_and_missing_values(tmp_path, capsys):
    frame = pd.DataFrame({"pay": [1.5, None, 30], "union": [0, 1, 1], "town": ["b", "a", "a"]})
    frame.to_stata(
        tmp_path / "d.dta",
        write_index=False,
        variable_labels={"pay": "Hourly \x1b[2Jwage"},
        value_labels={"union": {0: "No", 1: "Yes"}},
    )
    assert main(["describe", str(tmp_path / "d.dta")]) == 0
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert lines[0].endswith("3 rows, 3 columns")
    assert lines[3:6] == [
        "pay number 1 2 1.5 to 30 Hourly [2Jwage",
        "union 0/1 0 2 0 to 1 (0 No, 1 Yes)",
        "town text 0 2 'a', 'b'",
    ]


def test_a_column_that_would_stop_a_study_is_pointed_out(tmp_path, capsys):
    (tmp_path / "d.csv").write_text("x,y\n" + "".join(f"{i},{i}\n" for i in range(30)) + "1,oops\n")
    assert main(["describe", str(tmp_path / "d.csv")]) == 0
    assert "line 32" in capsys.readouterr().out
    assert main(["describe", str(tmp_path / "d.csv"), "--missing", "oops"]) == 0
    assert "y number 1 30 0 to 29" in " ".join(capsys.readouterr().out.split())
    assert main(["describe", str(tmp_path / "e.csv")]) == 1
    assert "d.csv'?" in capsys.readouterr().err
