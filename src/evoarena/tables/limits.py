"""The largest tables that we take."""

FILE_BYTES = 256 * 2**20
CELLS = 50_000_000
COLUMNS = 2_000
CATEGORIES = 500  # in one column
INPUTS = 5_000  # after one-hot encoding
ENCODED_CELLS = 100_000_000
LARGEST_NUMBER = 1e100  # sums of squares stay finite
