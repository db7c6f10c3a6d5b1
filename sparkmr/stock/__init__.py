"""The stock reducers, as in `-reduce sum` and `-reduce 'count, max(fare)'`.

Each stock reducer is exact, so its result does not depend on how the input was split.

    reducers.py                                    the table, with a row for each stock reducer
    sums.py, ranks.py, percentile.py, distinct.py  the functions that those rows name
    parser.py                                      the text of a list of stock reducers
    aggregation.py, fields.py                      such a list, as the map and the reducer run it
    numbers.py                                     reading text as a number
"""
