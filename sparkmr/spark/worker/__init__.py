"""What is sent to Spark's Python workers, and what they send back. Start at task_function.py."""
