package sparkmr;

import java.io.*;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.*;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.*;
import org.apache.hadoop.io.compress.*;
import org.apache.hadoop.mapred.*;
import org.apache.hadoop.mapreduce.task.TaskAttemptContextImpl;
import org.apache.hadoop.util.ReflectionUtils;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.function.FlatMapFunction;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.executor.InputMetrics;
import org.apache.spark.util.AccumulatorMetadata;
import org.apache.spark.util.LongAccumulator;
import org.apache.spark.util.TaskCompletionListener;

/**
 * Reads any InputFormat, of either Hadoop API, into blocks of about a megabyte for
 * bridge_blocks.py. Janino compiles this at run time, so it has no lambdas and no generics.
 */
public class BlockReader implements FlatMapFunction {
  private static final long serialVersionUID = 1;
  private final Broadcast properties;

  BlockReader(Broadcast properties) {
    this.properties = properties;
  }

  public static Object format(JobConf conf) throws Exception {
    return ReflectionUtils.newInstance(conf.getClassByName(conf.get("sparkmr.input.format")), conf);
  }

  public Iterator call(Object splits) {
    Blocks blocks = new Blocks(Confs.receive(properties), (byte[]) splits);
    blocks.metrics = inputMetrics();
    TaskContext.get().addTaskCompletionListener(blocks);
    return blocks;
  }

  /**
   * Returns the task's input metrics, with the name of the count of bytes put back. Spark sends a
   * task its metrics without names, and in local mode it ignores a heartbeat's nameless metrics.
   */
  static InputMetrics inputMetrics() {
    InputMetrics metrics = TaskContext.get().taskMetrics().inputMetrics();
    LongAccumulator bytes = metrics._bytesRead();
    scala.Option name = scala.Option.apply("internal.metrics.input.bytesRead");
    bytes.metadata_$eq(new AccumulatorMetadata(bytes.id(), name, bytes.countFailedValues()));
    return metrics;
  }

  /** The keys or the values of the block that is being filled. */
  static class Column {
    static final byte[] NEWLINE = {10};
    final ByteBuffer sizes = ByteBuffer.allocate(4 << 15).order(ByteOrder.nativeOrder());
    final ByteBuffer offsets;
    Text data = new Text();
    String kind = "Text";
    int lastSize;

    Column(boolean keys) {
      offsets = keys ? ByteBuffer.allocate(8 << 15).order(ByteOrder.nativeOrder()) : null;
    }

    void add(Object item) {
      if (offsets != null && item instanceof LongWritable) {
        offsets.putLong(((LongWritable) item).get());
        return;
      }
      if (item == null) item = NullWritable.get();
      if (sizes.position() == 0) kind = item.getClass().getName().replace("org.apache.hadoop.io.", "");
      Text text = item instanceof Text ? (Text) item : new Text(item.toString());
      lastSize = text.getLength();
      sizes.putInt(lastSize);
      data.append(text.getBytes(), 0, lastSize);
      data.append(NEWLINE, 0, 1);
    }

    /** Moves the column into two messages, and returns its kind. */
    String send(List messages) {
      boolean binary = offsets != null && offsets.position() > 0;
      messages.add(Arrays.copyOf(sizes.array(), sizes.position()));
      messages.add(binary ? Arrays.copyOf(offsets.array(), offsets.position()) : data.copyBytes());
      if (binary) offsets.clear();
      sizes.clear();
      if (data.getLength() > 8 << 20) data = new Text();
      data.clear();
      return binary ? "offset" : kind;
    }
  }

  /** A task's splits, one after another. Every split gives at least one block. */
  public static class Blocks implements Iterator, TaskCompletionListener {
    final JobConf conf;
    final DataInputStream splits;
    final LinkedList messages = new LinkedList();
    final Column keys = new Column(true), values = new Column(false);
    Object format, split;
    Sources.Source source;
    FileServer server;
    /** Where Spark is told how many bytes the task has read, and how many of this split it knows of. */
    InputMetrics metrics = new InputMetrics();
    long bytesReported;
    int rank;
    final CompressionCodecFactory codecs;
    final boolean raw;

    public Blocks(JobConf conf, byte[] splits) {
      this.conf = conf;
      this.splits = new DataInputStream(new ByteArrayInputStream(splits));
      codecs = new CompressionCodecFactory(conf);
      raw = conf.getBoolean("sparkmr.input.raw", false);
    }

    public boolean hasNext() {
      try {
        if (messages.isEmpty() && (source != null || open())) fill();
      } catch (Exception error) {
        throw new RuntimeException("sparkmr cannot read <" + SplitFacts.nameOf(split, conf) + ">", error);
      }
      return !messages.isEmpty();
    }

    public Object next() {
      hasNext();
      return messages.remove();
    }

    boolean open() throws Exception {
      if (splits.available() == 0) return false;
      rank = splits.readInt();
      bytesReported = 0;
      split = ReflectionUtils.newInstance(conf.getClassByName(splits.readUTF()), conf);
      ((Writable) split).readFields(splits);
      if (format == null) format = format(conf);
      if (format instanceof PartitionedFiles || conf.getBoolean("sparkmr.input.served", false)) {
        source = new Sources.ServedSource(serve(((FileSplit) split).getPath()));
        return true;
      }
      for (Object piece : SplitFacts.piecesOf(split)) checkEnd((FileSplit) piece);
      if (format instanceof InputFormat) {
        source = openOld((InputFormat) format, (InputSplit) split);
        return true;
      }
      org.apache.hadoop.mapreduce.InputSplit own = (org.apache.hadoop.mapreduce.InputSplit) split;
      TaskAttemptContextImpl context = new TaskAttemptContextImpl(conf, new TaskAttemptID());
      org.apache.hadoop.mapreduce.RecordReader reader =
          ((org.apache.hadoop.mapreduce.InputFormat) format).createRecordReader(own, context);
      source = new Sources.NewSource(reader);
      reader.initialize(own, context);
      return true;
    }

    /** Offers a file to Python until the task ends, and returns the file's address. */
    String serve(Path file) throws IOException {
      if (server == null) {
        server = new FileServer(conf);
        server.metrics = metrics;
        TaskContext.get().addTaskCompletionListener(server);
      }
      return server.add(file.toString());
    }

    /** Fails if a file is cut off where its reader would not notice. Its first split checks it. */
    void checkEnd(FileSplit piece) throws IOException {
      Path file = piece.getPath();
      CompressionCodec codec = codecs.getCodec(file);
      boolean isText = format instanceof TextInputFormat;
      if (piece.getStart() > 0 || (isText && codec == null)) return;
      FileSystem fs = file.getFileSystem(conf);
      if (!fs.isFile(file)) return; // A user's format may give its splits any name.
      if (!isText && FileEnds.isSequenceFile(fs, file)) FileEnds.checkSequenceFile(fs, file, conf);
      else if (codec != null) FileEnds.checkCompressed(fs, file, codec);
    }

    Sources.Source openOld(InputFormat format, InputSplit split) throws Exception {
      boolean isText = format instanceof TextInputFormat && split instanceof FileSplit;
      CompressionCodec codec = null;
      if (isText) {
        Path file = ((FileSplit) split).getPath();
        codec = codecs.getCodec(file);
        if (raw) return new Sources.RawSource(file.getFileSystem(conf), (FileSplit) split, codec);
      }
      RecordReader reader = format.getRecordReader(split, conf, Reporter.NULL);
      if (reader.getClass() == LineRecordReader.class) {
        return new Sources.LineSource(reader, conf, isText && codec == null);
      }
      return new Sources.OldSource(reader);
    }

    /** Fails if the split ended early. Hadoop's readers take the end of the file for the split's. */
    void checkComplete() throws Exception {
      if (!(split instanceof FileSplit)) return;
      Path file = ((FileSplit) split).getPath();
      long end = ((FileSplit) split).getStart() + ((FileSplit) split).getLength();
      boolean shrank = file.getFileSystem(conf).getFileStatus(file).getLen() < end;
      if (shrank || !source.reached(end)) {
        throw new IOException("the file is cut off, or became shorter while the job ran");
      }
    }

    void reportBytes(float progress) throws Exception {
      long bytes = (long) (SplitFacts.lengthOf(split) * (double) progress);
      metrics.incBytesRead(bytes - bytesReported);
      bytesReported = bytes;
    }

    void fill() throws Exception {
      boolean more = true;
      long limit = conf.getLong("sparkmr.record.maxsize", 0);
      while (values.sizes.hasRemaining() && keys.data.getLength() + values.data.getLength() < 1 << 20) {
        more = source.next();
        if (!more) break;
        keys.add(source.key);
        values.add(source.value);
        if (!raw && server == null && Math.max(keys.lastSize, values.lastSize) > limit) {
          throw new IllegalStateException("record over " + limit + " bytes");
        }
      }
      if (!more) checkComplete();
      if (server == null) reportBytes(more ? source.progress() : 1f);
      if (raw) values.kind = "raw";
      if (server != null) values.kind = "served";
      String kinds = keys.send(messages) + " " + values.send(messages);
      String header = rank + " " + SplitFacts.rangeOf(split) + " " + source.skipped
          + " " + (source.lacksLineEnd ? 1 : 0) + " " + (source.hadBom ? 1 : 0)
          + " " + kinds + " " + SplitFacts.nameOf(split, conf);
      messages.addFirst(header.getBytes(StandardCharsets.UTF_8));
      source.skipped = 0;
      source.lacksLineEnd = source.hadBom = false;
      if (!more) onTaskCompletion(null);
    }

    public void onTaskCompletion(TaskContext context) {
      if (source != null) IOUtils.closeStream(source.closer);
      source = null;
    }
  }
}
