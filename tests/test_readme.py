"""The README's numbers match the stored studies, and its image matches the book's."""

import base64
import re
from pathlib import Path

import nbformat
import numpy as np

from rbfbook.replication import load_results, pefsfa_claims, whitehead_claims
from rbfbook.replication.verdicts import NOT_REPRODUCED

ROOT = Path(__file__).parents[1]
CLAIMS = {claim.label: claim for claim in whitehead_claims.CLAIMS + pefsfa_claims.CLAIMS}


def extract_numbers(heading):
    """Return the numbers, as strings, in the README's bullet with this bold heading."""
    readme = (ROOT / "README.md").read_text("utf-8")
    match = re.search(rf"(?s)- \*\*{heading}\.\*\*(.*?)\n[-\n]", readme)
    return re.findall(r"\d+(?:\.\d+)?", match[1])


def format_ratio(label, reading="literal"):
    """Format the measured ratio of a claim as the README does."""
    return f"{CLAIMS[label].evaluate(reading).evidence.ratio:.2f}"


def test_whitehead_numbers_match_stored_study():
    assert extract_numbers("Whitehead") == [
        format_ratio("beats k-means"),
        format_ratio("beats OLS"),
        format_ratio("beats OLS", "ours"),
    ]


def test_pefsfa_numbers_match_stored_study():
    run_counts = re.findall(r"\d+", CLAIMS["finds inputs"].evaluate("literal").evidence)
    expected = [*run_counts, format_ratio("local search"), format_ratio("migration")]
    assert extract_numbers("pEFSFA") == expected


def test_specialised_islands_claim_is_not_reproduced():
    assert CLAIMS["specialised islands"].evaluate("literal").verdict == NOT_REPRODUCED


def test_regressor_numbers_match_stored_study():
    runs = load_results("accuracy").query("problem != 'product' and seed == 0")
    errors = runs.pivot_table("test", "problem", "method")
    rbf_errors = errors["RBFRegressor"]
    gaussian_process_ratio = np.exp(np.log(rbf_errors / errors["Gaussian process"]).mean())
    boosting_win_count = (errors[["boosting", "CatBoost"]].min(axis=1) < rbf_errors).sum()
    expected = ["60", f"{gaussian_process_ratio:.2f}", str(boosting_win_count)]
    assert len(errors) == 7
    assert extract_numbers("RBFRegressor") == expected


def test_image_matches_output_of_index_page():
    notebook = nbformat.read(ROOT / "book/index.ipynb", 4)
    [code_cell] = [cell for cell in notebook.cells if "outputs" in cell]
    expected = base64.b64decode(code_cell.outputs[0].data["image/png"])
    assert (ROOT / "book/_static/readme.png").read_bytes() == expected
