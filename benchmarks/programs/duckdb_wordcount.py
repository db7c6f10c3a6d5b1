"""Wordcount in DuckDB."""

from pathlib import Path

import duckdb

Path("output").mkdir()
duckdb.sql("""
    COPY (
        SELECT word, count(*)
        FROM (
            SELECT unnest(string_split(line, ' ')) AS word
            FROM read_csv('input/*', columns = {line: 'TEXT'}, delim = '\t', auto_detect = false)
        )
        GROUP BY word
        ORDER BY word
    ) TO 'output/part-00000' (FORMAT csv, HEADER false, DELIMITER '\t')
""")
