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

/** A scan of Spark SQL's with one piece of a file in each partition, for spark/sql/input.py. */
public class Pieces {
  private final JavaRDD scan;

  public Pieces(JavaRDD rows, StructType schema) {
    scan = rows.mapPartitionsWithIndex(new RowBlocks(schema), false);
  }

  /** Describes each piece as "start length file", then NUL. */
  public String describe() {
    StringBuilder text = new StringBuilder();
    for (Partition partition : scan.rdd().partitions()) {
      PartitionedFile[] files = ((FilePartition) partition).files();
      if (files.length != 1) throw new IllegalStateException("Spark has packed the input's files");
      text.append(files[0].start() + " " + files[0].length() + " " + files[0].toPath() + "\0");
    }
    return text.toString();
  }

  /** `tasks` has a line a task, with the numbers of its pieces. */
  public JavaRDD read(String tasks) {
    String[] lines = tasks.split("\n");
    return scan.rdd().coalesce(lines.length, false, Option.apply(new Packer(lines)), null).toJavaRDD();
  }

  /**
   * Makes each task's pieces one partition, which prefers a host of its first piece. It has its
   * parent only for Scala's own Serializable, which Spark 3 asks for and Spark 4 has no class of.
   */
  static class Packer extends HashPartitioner implements PartitionCoalescer {
    private static final long serialVersionUID = 1;
    final transient String[] tasks;

    Packer(String[] tasks) {
      super(1);
      this.tasks = tasks;
    }

    public PartitionGroup[] coalesce(int count, RDD pieces) {
      Partition[] all = pieces.partitions();
      PartitionGroup[] groups = new PartitionGroup[tasks.length];
      for (int task = 0; task < tasks.length; task++) {
        String[] numbers = tasks[task].split(" ");
        groups[task] = new PartitionGroup(firstHost((FilePartition) all[Integer.parseInt(numbers[0])]));
        List members = JavaConverters.bufferAsJavaList(groups[task].partitions());
        for (String number : numbers) members.add(all[Integer.parseInt(number)]);
      }
      return groups;
    }

    static Option firstHost(FilePartition piece) {
      String[] hosts = piece.preferredLocations();
      return Option.apply(hosts.length == 0 ? null : hosts[0]);
    }
  }
}
