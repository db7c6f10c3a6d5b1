package sparkmr;

import java.io.*;
import java.io.Closeable;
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
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.api.java.function.FlatMapFunction;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.util.TaskCompletionListener;
import scala.Tuple2;
import scala.collection.JavaConverters;
import scala.reflect.ClassTag$;

/**
 * Reads any InputFormat, of either Hadoop API, into blocks of about a megabyte for
 * task/formats/blocks.py. Janino compiles this at run time, so it has no lambdas and no generics.
 */
public class BlockReader implements FlatMapFunction {
  private static final long serialVersionUID = 1;
  private final Broadcast properties;

  BlockReader(Broadcast properties) {
    this.properties = properties;
  }

  static Object format(JobConf conf) throws Exception {
    return ReflectionUtils.newInstance(conf.getClassByName(conf.get("sparkmr.input.format")), conf);
  }

  static String fileOf(Object split) {
    if (split instanceof FileSplit) return ((FileSplit) split).getPath().toString();
    if (split instanceof org.apache.hadoop.mapreduce.lib.input.FileSplit) {
      return ((org.apache.hadoop.mapreduce.lib.input.FileSplit) split).getPath().toString();
    }
    return split.toString();
  }

  /** The file by the name that the user knows, which for a pipe is not the file's own. */
  static String nameOf(Object split, JobConf conf) {
    String name = conf.getRaw("sparkmr.name." + fileOf(split));
    return name == null ? fileOf(split) : name;
  }

  /** The split's start and length. */
  static String rangeOf(Object split) throws Exception {
    if (split instanceof InputSplit) return startOf(split) + " " + ((InputSplit) split).getLength();
    return startOf(split) + " " + ((org.apache.hadoop.mapreduce.InputSplit) split).getLength();
  }

  static long startOf(Object split) {
    if (split instanceof FileSplit) return ((FileSplit) split).getStart();
    if (split instanceof org.apache.hadoop.mapreduce.lib.input.FileSplit) {
      return ((org.apache.hadoop.mapreduce.lib.input.FileSplit) split).getStart();
    }
    return 0;
  }

  static String hostsOf(Object split) throws Exception {
    String[] hosts = split instanceof InputSplit
        ? ((InputSplit) split).getLocations()
        : ((org.apache.hadoop.mapreduce.InputSplit) split).getLocations();
    return hosts == null ? "" : org.apache.hadoop.util.StringUtils.join(",", hosts);
  }

  /** The driver's half: Hadoop makes the splits, and hadoop/splits.py says which task reads which. */
  public static class Splits {
    private final JobConf conf;
    private final List splits = new ArrayList();

    public Splits(JobConf conf, String paths) {
      this.conf = conf;
      String[] names = paths.split("\0");
      Path[] inputs = new Path[names.length];
      for (int i = 0; i < names.length; i++) inputs[i] = new Path(names[i]);
      FileInputFormat.setInputPaths(conf, inputs);
    }

    /** Adds splits of `size` bytes, and describes each for spark/split_text.py, then NUL. */
    public String cut(long size, int count) throws Exception {
      conf.setLong("mapreduce.input.fileinputformat.split.minsize", size);
      conf.setLong("mapreduce.input.fileinputformat.split.maxsize", size);
      Object format = format(conf);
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
        text.append(i + " " + rangeOf(split) + " " + hostsOf(split) + " " + fileOf(split) + "\0");
      }
      return text.toString();
    }

    /** Reads the tasks that spark/split_text.py describes. */
    public JavaRDD read(JavaSparkContext spark, String tasks) throws Exception {
      List partitions = new ArrayList();
      for (String line : tasks.split("\n")) {
        DataOutputBuffer out = new DataOutputBuffer();
        String[] words = line.split(" ");
        for (int i = 1; i < words.length; i++) {
          String[] numbers = words[i].split(",");
          Object split = splits.get(Integer.parseInt(numbers[0]));
          out.writeInt(Integer.parseInt(numbers[1]));
          out.writeInt(Integer.parseInt(numbers[2]));
          out.writeUTF(split.getClass().getName());
          ((Writable) split).write(out);
        }
        List hosts = new ArrayList(org.apache.hadoop.util.StringUtils.getStringCollection(words[0].substring(1)));
        partitions.add(new Tuple2(
            Arrays.copyOf(out.getData(), out.getLength()), JavaConverters.asScalaBuffer(hosts).toList()));
      }
      scala.reflect.ClassTag bytes = ClassTag$.MODULE$.apply(byte[].class);
      return new JavaRDD(
              spark.sc().makeRDD(JavaConverters.asScalaBuffer(partitions).toList(), bytes), bytes)
          .flatMap(new BlockReader(Confs.send(spark, conf)));
    }
  }

  public Iterator call(Object splits) {
    Blocks blocks = new Blocks(Confs.receive(properties), (byte[]) splits);
    TaskContext.get().addTaskCompletionListener(blocks);
    return blocks;
  }

  /** One split's records. */
  abstract static class Source {
    Object key, value;
    long skipped;
    Closeable closer;

    abstract boolean next() throws Exception;

    /** Whether it read up to this byte of the file. Those that cannot tell say that they did. */
    boolean reached(long end) throws IOException {
      return true;
    }
  }

  /** A whole file's bytes, decompressed, a megabyte to a record. Python cuts them into lines. */
  static class RawSource extends Source {
    final InputStream in;
    final CompressionCodec codec;
    final byte[] buffer = new byte[1 << 20];
    long total;

    RawSource(FileSystem fs, Path file, CompressionCodec codec) throws IOException {
      this.codec = codec;
      in = codec == null ? (InputStream) fs.open(file) : codec.createInputStream(fs.open(file));
      closer = in;
      value = new Text();
    }

    boolean next() throws Exception {
      int size = 0, count = 0;
      while (size < buffer.length && (count = in.read(buffer, size, buffer.length - size)) >= 0) {
        size += count;
      }
      ((Text) value).set(buffer, 0, size);
      total += size;
      return size > 0;
    }

    boolean reached(long end) {
      return codec != null || total >= end;
    }
  }

  /** A SequenceFile, whose reader takes a compressed block that is cut off for the file's end. */
  static class SequenceSource extends OldSource {
    static final int SYNC_MARK_SIZE = 20;
    long position;

    SequenceSource(RecordReader reader) {
      super(reader);
    }

    boolean next() throws Exception {
      position = reader.getPos();
      return reader.next(key, value);
    }

    boolean reached(long end) {
      return position + SYNC_MARK_SIZE >= end;
    }
  }

  static class OldSource extends Source {
    final RecordReader reader;

    OldSource(RecordReader reader) {
      this.reader = reader;
      closer = (Closeable) reader;
      key = reader.createKey();
      value = reader.createValue();
    }

    boolean next() throws Exception {
      return reader.next(key, value);
    }
  }

  static class NewSource extends Source {
    final org.apache.hadoop.mapreduce.RecordReader reader;

    NewSource(org.apache.hadoop.mapreduce.RecordReader reader) {
      this.reader = reader;
      closer = reader;
    }

    boolean next() throws Exception {
      if (!reader.nextKeyValue()) return false;
      key = reader.getCurrentKey();
      value = reader.getCurrentValue();
      return true;
    }
  }

  /** Lines, with long ones refused as they are read, or skipped and counted where that was asked. */
  static class LineSource extends OldSource {
    final LongWritable offset = new LongWritable();
    final Text line = new Line();
    final long limit, skipFrom;
    final String begin, end;
    final boolean countsFileBytes;

    LineSource(RecordReader reader, JobConf conf, boolean countsFileBytes) {
      super(reader);
      this.countsFileBytes = countsFileBytes;
      limit = conf.getLong("sparkmr.record.maxsize", 0);
      skipFrom = conf.getLong("sparkmr.line.maxlength", Long.MAX_VALUE);
      begin = conf.get("sparkmr.xml.begin");
      end = conf.get("textinputformat.record.delimiter");
      key = begin == null ? (Object) offset : (Object) new Text();
      value = begin == null ? line : new Text();
    }

    class Line extends Text {
      public void append(byte[] bytes, int start, int length) {
        if (getLength() >= skipFrom) return;
        if (getLength() + (long) length > limit && skipFrom > limit) {
          throw new IllegalStateException("record over " + limit + " bytes at byte " + offset.get());
        }
        super.append(bytes, start, length);
      }
    }

    boolean next() throws Exception {
      while (reader.next(offset, line)) {
        if (skipFrom < Long.MAX_VALUE && reader.getPos() - offset.get() >= skipFrom) skipped++;
        else if (begin == null || element()) return true;
      }
      return false;
    }

    boolean reached(long end) throws IOException {
      return !countsFileBytes || reader.getPos() >= end;
    }

    /** For XML the end mark is the line end, and the key runs from the begin mark through it. */
    boolean element() throws IOException {
      int at = line.find(begin);
      byte[] mark = end.getBytes(StandardCharsets.UTF_8);
      if (at < 0 || reader.getPos() - offset.get() < line.getLength() + mark.length) return false;
      ((Text) key).set(line.getBytes(), at, line.getLength() - at);
      ((Text) key).append(mark, 0, mark.length);
      return true;
    }
  }

  static class Column {
    static final byte[] NEWLINE = {10};
    final ByteBuffer sizes = ByteBuffer.allocate(4 << 15).order(ByteOrder.nativeOrder());
    final ByteBuffer offsets;
    Text data = new Text();
    String kind = "Text";
    int last;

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
      sizes.putInt(last = text.getLength());
      data.append(text.getBytes(), 0, text.getLength());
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
  static class Blocks implements Iterator, TaskCompletionListener {
    final JobConf conf;
    final DataInputStream splits;
    final LinkedList messages = new LinkedList();
    final Column keys = new Column(true), values = new Column(false);
    Object format, split;
    Source source;
    int place, stretch;
    final CompressionCodecFactory codecs;
    final boolean raw;

    Blocks(JobConf conf, byte[] splits) {
      this.conf = conf;
      this.splits = new DataInputStream(new ByteArrayInputStream(splits));
      codecs = new CompressionCodecFactory(conf);
      raw = conf.getBoolean("sparkmr.input.raw", false);
    }

    public boolean hasNext() {
      try {
        if (messages.isEmpty() && (source != null || open())) fill();
      } catch (Exception error) {
        throw new RuntimeException("sparkmr cannot read <" + nameOf(split, conf) + ">", error);
      }
      return !messages.isEmpty();
    }

    public Object next() {
      hasNext();
      return messages.remove();
    }

    boolean open() throws Exception {
      if (splits.available() == 0) return false;
      place = splits.readInt();
      stretch = splits.readInt();
      split = ReflectionUtils.newInstance(conf.getClassByName(splits.readUTF()), conf);
      ((Writable) split).readFields(splits);
      if (format == null) format = format(conf);
      if (format instanceof InputFormat) {
        source = openOld((InputFormat) format, (InputSplit) split);
        return true;
      }
      org.apache.hadoop.mapreduce.InputSplit own = (org.apache.hadoop.mapreduce.InputSplit) split;
      TaskAttemptContextImpl context = new TaskAttemptContextImpl(conf, new TaskAttemptID());
      org.apache.hadoop.mapreduce.RecordReader reader =
          ((org.apache.hadoop.mapreduce.InputFormat) format).createRecordReader(own, context);
      source = new NewSource(reader);
      reader.initialize(own, context);
      return true;
    }

    Source openOld(InputFormat format, InputSplit split) throws Exception {
      boolean isText = format instanceof TextInputFormat && split instanceof FileSplit;
      CompressionCodec codec = null;
      if (isText) {
        Path file = ((FileSplit) split).getPath();
        codec = codecs.getCodec(file);
        if (codec instanceof BZip2Codec) Codecs.checkBzip2(file.getFileSystem(conf), file);
        if (raw) return new RawSource(file.getFileSystem(conf), file, codec);
      }
      RecordReader reader = format.getRecordReader(split, conf, Reporter.NULL);
      if (reader.getClass() == LineRecordReader.class) {
        return new LineSource(reader, conf, isText && codec == null);
      }
      if (reader instanceof SequenceFileRecordReader || reader instanceof SequenceFileAsTextRecordReader) {
        return new SequenceSource(reader);
      }
      return new OldSource(reader);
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

    void fill() throws Exception {
      boolean more = true;
      long limit = conf.getLong("sparkmr.record.maxsize", 0);
      while (values.sizes.hasRemaining() && keys.data.getLength() + values.data.getLength() < 1 << 20) {
        if (!(more = source.next())) break;
        keys.add(source.key);
        values.add(source.value);
        if (!raw && Math.max(keys.last, values.last) > limit) {
          throw new IllegalStateException("record over " + limit + " bytes");
        }
      }
      if (!more) checkComplete();
      if (raw) values.kind = "raw";
      String kinds = keys.send(messages) + " " + values.send(messages);
      String header = place + " " + stretch + " " + rangeOf(split) + " " + source.skipped + " " + kinds;
      messages.addFirst((header + " " + nameOf(split, conf)).getBytes(StandardCharsets.UTF_8));
      source.skipped = 0;
      if (!more) onTaskCompletion(null);
    }

    public void onTaskCompletion(TaskContext context) {
      if (source != null) IOUtils.closeStream(source.closer);
      source = null;
    }
  }
}
