package sparkmr;

import java.io.Serializable;
import java.nio.charset.StandardCharsets;
import java.util.*;
import org.apache.spark.Partition;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.function.Function2;
import org.apache.spark.rdd.*;
import org.apache.spark.sql.execution.datasources.FilePartition;
import org.apache.spark.sql.execution.datasources.PartitionedFile;
import scala.Option;
import scala.collection.JavaConverters;

/** A scan of Spark SQL's with one piece of a file in each partition, for spark/sql/input.py. */
public class Pieces {
  private final JavaRDD scan;

  public Pieces(JavaRDD scan) {
    this.scan = scan;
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

  /** `tasks` has a line a task, with the numbers of its pieces. Each piece starts with its number. */
  public JavaRDD read(String tasks) {
    RDD numbered = scan.mapPartitionsWithIndex(new NumberFirst(), false).rdd();
    String[] lines = tasks.split("\n");
    return numbered.coalesce(lines.length, false, Option.apply(new Packer(lines)), null).toJavaRDD();
  }

  static class NumberFirst implements Function2 {
    private static final long serialVersionUID = 1;

    public Object call(Object number, Object batches) {
      return new Prefixed(number.toString().getBytes(StandardCharsets.UTF_8), (Iterator) batches);
    }
  }

  static class Prefixed implements Iterator {
    Object first;
    final Iterator rest;

    Prefixed(Object first, Iterator rest) {
      this.first = first;
      this.rest = rest;
    }

    public boolean hasNext() {
      return first != null || rest.hasNext();
    }

    public Object next() {
      Object item = first == null ? rest.next() : first;
      first = null;
      return item;
    }
  }

  /** Makes each task's pieces one partition, which prefers a host of its first piece. */
  static class Packer implements PartitionCoalescer, Serializable {
    private static final long serialVersionUID = 1;
    final transient String[] tasks;

    Packer(String[] tasks) {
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
