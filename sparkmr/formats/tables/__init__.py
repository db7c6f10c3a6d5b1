"""What the outputs that write rows share.

row_writer.py makes each record a row, and table_output.py is the base class of those outputs.
CSV, Parquet and ORC also need one schema for the whole job, which one_schema.py finds.
"""
