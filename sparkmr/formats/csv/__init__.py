"""CSV and TSV. Start at reading.py or writing.py. quoting.py has the rules that both use."""
