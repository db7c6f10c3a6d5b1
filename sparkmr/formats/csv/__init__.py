"""CSV and TSV. Start at reading.py or writing.py. quoting.py has what the two share."""
