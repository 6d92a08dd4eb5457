"""The report in a real browser."""

import csv
from dataclasses import replace

import pytest
from support import dated, with_lines

from moorsense import assess, write_record
from moorsense.report.assessment.text_tables import fatigue

MARKUP, FORMULA = "<img src=x onerror=console.error(1)>", "=1+1"


@pytest.fixture(scope="module")
def folder(storm, volturnus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    floater = with_lines(volturnus, lambda line, n: line.model_copy(update={"name": (MARKUP, FORMULA, None)[n - 1]}))
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        write_record(dated(storm), f"{FORMULA}.csv")
        write_record(storm.sel(time=slice(300)), f"@{MARKUP}.csv")
        (folder / f"-{MARKUP}.csv").write_text(f"{MARKUP},b\n1,2\n")
        assess(sorted(path.name for path in folder.iterdir()), floater.model_copy(update={"name": MARKUP}), "out")
    return folder / "out"


def test_the_report_draws_offline_without_errors_and_keeps_names_as_text(folder, page, storm):
    page.context.set_offline(True)
    page.goto((folder / "report.html").as_uri())
    assert page.locator("figure .js-plotly-plot").count() == page.locator("figure > script").count() >= 12
    assert page.locator("h2").first.inner_text() == "Findings"
    assert (page.locator("img").count(), page.locator("h1").inner_text()) == (0, f"Mooring integrity: {MARKUP}")
    assert page.get_by_role("cell", name=f"@{MARKUP}.csv", exact=True).count() == 1
    drawn = page.evaluate(
        "Math.max(...document.querySelectorAll('.js-plotly-plot')[1].data.find(t => t.name == 'highest').y)"
    )
    assert drawn == pytest.approx(storm["tension_1"].max().item() / 1e3, abs=0.01)
    assert page.pdf().startswith(b"%PDF")
    assert (page.errors, page.requested) == ([], [(folder / "report.html").as_uri()])


def test_a_damage_rate_that_is_not_known_is_never_shown_as_zero(storm, volturnus, tmp_path):
    assessment = assess(storm.sel(time=slice(300)), volturnus, tmp_path)
    unknown = replace(assessment.lines[0], damage_a_year=None, damage_in_gaps=None)
    table = fatigue(replace(assessment, lines=[unknown, replace(assessment.lines[1], life_left_years=20)]))
    cells = dict(zip(table.headings, table.rows[0], strict=True))
    assert (cells["damage a year"], cells["allowance for gaps"]) == ("not assessed", "not assessed")


def test_no_cell_of_a_csv_file_is_a_formula(folder):
    cells = {cell for path in folder.glob("*.csv") for row in csv.reader(path.read_text().splitlines()) for cell in row}
    assert {f"'{FORMULA}", f"'{FORMULA}.csv", f"'@{MARKUP}.csv", f"'-{MARKUP}.csv"} <= cells
    assert not [cell for cell in cells if cell.startswith(("=", "@", "+", "-<"))]
