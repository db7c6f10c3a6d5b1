package sparkmr;

import java.util.*;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.DataOutputBuffer;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.mapred.*;
import org.apache.hadoop.util.StringUtils;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import scala.Tuple2;
import scala.collection.JavaConverters;
import scala.reflect.ClassTag$;

/** An input's splits, in the driver. Hadoop makes them, and hadoop/splits.py gives them to tasks. */
public class InputSplits {
  private final JobConf conf;
  private final List splits = new ArrayList();

  public InputSplits(JobConf conf, String paths) {
    this.conf = conf;
    String[] names = paths.split("\0");
    Path[] inputs = new Path[names.length];
    for (int i = 0; i < names.length; i++) inputs[i] = new Path(names[i]);
    FileInputFormat.setInputPaths(conf, inputs);
  }

  /** Adds splits of `size` bytes, and describes each for spark/io/split_text.py, then NUL. */
  public String cut(long size, int count) throws Exception {
    conf.setLong("mapreduce.input.fileinputformat.split.minsize", size);
    conf.setLong("mapreduce.input.fileinputformat.split.maxsize", size);
    Object format = BlockReader.format(conf);
    int known = splits.size();
    if (format instanceof InputFormat) {
      Collections.addAll(splits, (Object[]) ((InputFormat) format).getSplits(conf, count));
    } else {
      splits.addAll(((org.apache.hadoop.mapreduce.InputFormat) format)
          .getSplits(org.apache.hadoop.mapreduce.Job.getInstance(conf)));
    }
    StringBuilder text = new StringBuilder();
    for (int i = known; i < splits.size(); i++) {
      Object split = splits.get(i);
      text.append(i + " " + SplitFacts.rangeOf(split) + " " + SplitFacts.hostsOf(split));
      text.append(" " + SplitFacts.fileOf(split) + "\0");
    }
    return text.toString();
  }

  /** Adds a piece of the file that the split with this number is of, and returns the piece's number. */
  public int addPiece(int number, long start, long length) {
    splits.add(new Sources.Piece(((FileSplit) splits.get(number)).getPath(), start, length));
    return splits.size() - 1;
  }

  /** Reads the tasks that spark/io/split_text.py describes, or only has FileServer offer their files. */
  public JavaRDD read(JavaSparkContext spark, String tasks, boolean served) throws Exception {
    conf.setBoolean("sparkmr.input.served", served);
    List partitions = new ArrayList();
    for (String line : tasks.split("\n")) {
      DataOutputBuffer out = new DataOutputBuffer();
      String[] words = line.split(" ");
      for (int i = 1; i < words.length; i++) {
        String[] numbers = words[i].split(",");
        Object split = splits.get(Integer.parseInt(numbers[0]));
        out.writeInt(Integer.parseInt(numbers[1]));
        out.writeUTF(split.getClass().getName());
        ((Writable) split).write(out);
      }
      List hosts = new ArrayList(StringUtils.getStringCollection(words[0].substring(1)));
      partitions.add(new Tuple2(
          Arrays.copyOf(out.getData(), out.getLength()), JavaConverters.asScalaBuffer(hosts).toList()));
    }
    scala.reflect.ClassTag bytes = ClassTag$.MODULE$.apply(byte[].class);
    return new JavaRDD(
            spark.sc().makeRDD(JavaConverters.asScalaBuffer(partitions).toList(), bytes), bytes)
        .flatMap(new BlockReader(Confs.send(spark, conf)));
  }
}
