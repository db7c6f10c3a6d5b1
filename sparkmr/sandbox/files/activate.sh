# Enter the sandbox with `. activate`. It lasts until this shell ends.

HADOOP_HOME=@HOME@
# bash and zsh know where this file is now, so a copy of the sandbox enters the copy.
if [ -n "${BASH_VERSION-}${ZSH_VERSION-}" ]; then
  HADOOP_HOME=$(dirname -- "$(realpath -- "${BASH_SOURCE:-${(%):-%x}}")")
fi

export HADOOP_HOME
export HADOOP_PREFIX="$HADOOP_HOME"  # This is its name in Hadoop 2.
export HADOOP_CONF_DIR="$HADOOP_HOME/etc/hadoop"
export PATH="$HADOOP_HOME/bin:$HADOOP_HOME/sbin:$PATH"
# With this, a Spark that sparkmr did not start can use the sandbox's HDFS too.
export SPARK_DIST_CLASSPATH="$HADOOP_HOME/@JAR@${SPARK_DIST_CLASSPATH:+:$SPARK_DIST_CLASSPATH}"
