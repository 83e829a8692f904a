"""A made-up table of house prices, for trying things out without a file."""

import numpy as np

from evoarena.tables.table import Table, text_array

TARGET = "price"
_HOUSES = 400
_SEED = 2024


def synthetic_houses() -> Table:
    # Unlike Generator's, RandomState's stream is the same in every NumPy release.
    random = np.random.RandomState(_SEED)
    house_area = random.randint(50, 251, _HOUSES)
    land_area = house_area + random.randint(20, 801, _HOUSES)
    bedrooms = np.maximum(1, house_area // 40 + random.randint(-1, 2, _HOUSES))
    year = random.randint(1920, 2021, _HOUSES)
    driveway = random.rand(_HOUSES) < 0.6
    parking = driveway + random.randint(0, 3, _HOUSES)
    # Old and new houses both fetch more, which a straight line cannot follow.
    price_per_area = 1_500 + 0.3 * (year - 1960) ** 2
    value = house_area * price_per_area + 3_000 * np.sqrt(land_area) + 5_000 * (bedrooms + parking)
    price = (value + 12_000 * driveway) * (1 + 0.05 * random.randn(_HOUSES))
    columns = {
        "house_area": house_area,
        "land_area": land_area,
        "bedrooms": bedrooms,
        "year": year,
        "driveway": np.where(driveway, "yes", "no"),
        "parking": parking,
        TARGET: price.round(-2).astype(int),
    }
    cells = text_array(
        (str(cell) for row in zip(*columns.values(), strict=True) for cell in row), len(columns)
    )
    notes = [f"No file was given, so the data is a synthetic table of {_HOUSES} made-up house prices."]
    return Table("The synthetic table", list(columns), cells, np.arange(_HOUSES)[:, None] + 2, notes=notes)
