"""Users' tables as numbers for a network, and its outputs as predictions in their units."""

from evoarena.tables.assessing import assessment, outline
from evoarena.tables.dataset import Dataset, Rows, labelled_rows, load_dataset
from evoarena.tables.encoding import Encoding
from evoarena.tables.reading import ReadOptions, read_table
from evoarena.tables.scoring import linear_baseline, score
from evoarena.tables.table import Table
from evoarena.tables.writing import write_predictions

__all__ = [
    "Dataset",
    "Encoding",
    "ReadOptions",
    "Rows",
    "Table",
    "assessment",
    "labelled_rows",
    "linear_baseline",
    "load_dataset",
    "outline",
    "read_table",
    "score",
    "write_predictions",
]
