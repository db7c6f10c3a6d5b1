package sparkmr;

import java.util.*;
import org.apache.spark.HashPartitioner;
import org.apache.spark.Partition;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.rdd.*;
import org.apache.spark.sql.execution.datasources.FilePartition;
import org.apache.spark.sql.execution.datasources.PartitionedFile;
import org.apache.spark.sql.types.StructType;
import scala.Option;
import scala.collection.JavaConverters;

/** A scan of Spark SQL's with one split of a file in each partition, for formats/columnar/on_spark.py. */
public class ScanSplits {
  private final JavaRDD scan;

  public ScanSplits(JavaRDD rows, StructType schema) {
    scan = rows.mapPartitionsWithIndex(new RowBlocks(schema), false);
  }

  /** Describes each split for spark/io/split_text.py, then NUL. */
  public String describe() {
    StringBuilder text = new StringBuilder();
    for (Partition partition : scan.rdd().partitions()) {
      PartitionedFile[] files = ((FilePartition) partition).files();
      if (files.length != 1) throw new IllegalStateException("Spark has packed the input's files");
      String hosts = org.apache.hadoop.util.StringUtils.join(",", files[0].locations());
      text.append(partition.index() + " " + files[0].start() + " " + files[0].length() + " ");
      text.append(hosts + " " + files[0].toPath() + "\0");
    }
    return text.toString();
  }

  /** Reads the tasks that spark/io/split_text.py describes. */
  public JavaRDD read(String tasks) {
    String[] lines = tasks.split("\n");
    return scan.rdd().coalesce(lines.length, false, Option.apply(new Packer(lines)), null).toJavaRDD();
  }

  /**
   * Makes each task's splits one partition, which prefers the first of its hosts. It has its
   * parent only for Scala's own Serializable, which Spark 3 asks for and Spark 4 has no class of.
   */
  static class Packer extends HashPartitioner implements PartitionCoalescer {
    private static final long serialVersionUID = 1;
    final transient String[] tasks;

    Packer(String[] tasks) {
      super(1);
      this.tasks = tasks;
    }

    public PartitionGroup[] coalesce(int count, RDD splits) {
      Partition[] all = splits.partitions();
      PartitionGroup[] groups = new PartitionGroup[tasks.length];
      for (int task = 0; task < tasks.length; task++) {
        String[] words = tasks[task].split(" ");
        String host = words[0].substring(1).split(",")[0];
        groups[task] = new PartitionGroup(Option.apply(host.isEmpty() ? null : host));
        List members = JavaConverters.bufferAsJavaList(groups[task].partitions());
        for (int i = 1; i < words.length; i++) members.add(all[Integer.parseInt(words[i].split(",")[0])]);
      }
      return groups;
    }
  }
}
