"""Output in folders, by -partitionBy or -outputByKey, and replacing only some of those folders.

folders.py is the Output, and by_columns.py and by_key.py name its folders. replacing.py plans
-overwritePartitions, and on_spark.py carries that out, with swap.py for each folder.
journal.py lets it survive a kill, and table_kind.py says which tables it may change.
"""
