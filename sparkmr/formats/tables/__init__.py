"""What the outputs that are tables share. Their rows are kept until every task has finished.

row_writer.py makes records into blocks of columns, and cells.py finds and checks their types.
table_output.py then finds the job's one schema, and each format writes the blocks in its own way.
"""
