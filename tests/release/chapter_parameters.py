"""Override the parameters of a chapter, as a reader would."""

import nbformat

# For each chapter with a parameter cell, other values that a reader might try
PARAMETER_OVERRIDES = {
    "01-networks": "m, noise = 12, 0.3",
    "02-credit": "centres = [0.1, 0.3, 0.5, 0.7, 0.9]",
    "03-mackey-glass": "m, r, seed = 20, 0.6, 3",
    "04-niche-ga": "n_units, n_generations, seed = 30, 50, 3",
    "05-controls": "n_units, seed = 10, 3",
    "06-pefsfa-parts": "seed = 3",
    "07-islands": "n_generations, population_size, migration_interval, seed = 10, 20, 4, 3",
    "08-pefsfa-claims": "noise, seed = 0.3, 3",
    "09-concrete": "n_generations, seed = 5, 3",
    "10-regressor": "n, seed = 30, 3",
    "11-case-studies": "seed = 3",
    "12-your-own-data": "numbers, categories = ['flipper_length_mm'], {}",
    "13-clusters": "n_generations, seed = 5, 3",
    "14-your-own-idea": "n_generations, n_seeds, seed = 3, 4, 3",
}


def load_chapter(path, overrides):
    """Read a notebook, and append the source code ``overrides`` to its parameter cell."""
    notebook = nbformat.read(path, as_version=4)
    [parameter_cell] = [cell for cell in notebook.cells if cell.source.startswith("# Settings")]
    parameter_cell.source += f"\n{overrides}"
    return notebook
