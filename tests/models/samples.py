from functools import cache

import numpy as np

from newspop_models.data.items import ItemTable
from newspop_models.popularity.model import Popularity


def item_table(titles, sources=None):
    blank = [""] * len(titles)
    return ItemTable(titles, blank, sources or blank, blank, [["news"]] * len(titles), np.zeros(len(titles)))


@cache
def fitted():
    titles = [f"{words} {number}" for number in range(30) for words in ("Volcano erupts", "Committee meets")]
    return Popularity().fit(item_table(titles), [500, 2] * 30)
