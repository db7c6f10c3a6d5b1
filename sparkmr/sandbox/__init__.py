"""The sandbox: a folder that looks like a Hadoop installation, and whose HDFS is a folder in it.

create.py makes a sandbox from the templates in files/. A sandbox's programs all run
cli/hadoop_programs.py. browse.py shows a sandbox's HDFS in a web browser.
"""
