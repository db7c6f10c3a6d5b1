package sparkmr;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Locale;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.io.*;
import org.apache.hadoop.mapred.*;

/** Writes one task's blocks through an OutputFormat of either API. */
public class BlockWriter implements java.io.Closeable {
  static final String BASE_NAME = "mapreduce.output.basename";
  final Object format;
  final TaskAttemptContext context;
  final JobConf conf;
  final String name, baseName;
  final boolean inSubfolders;
  final java.util.Set folders = new java.util.HashSet();
  String folder;
  RecordWriter oldApiWriter;
  org.apache.hadoop.mapreduce.RecordWriter newApiWriter;

  public BlockWriter(Object format, TaskAttemptContext context) throws Exception {
    this.format = format;
    this.context = context;
    conf = context.getJobConf();
    Integer partition = Integer.valueOf(conf.get("mapreduce.task.partition"));
    String number = String.format(Locale.ROOT, "%05d", new Object[] {partition});
    name = conf.get("sparkmr.output.prefix") + number + conf.get("sparkmr.output.suffix", "");
    baseName = conf.get(BASE_NAME, "part");
    inSubfolders = conf.getBoolean("sparkmr.output.subfolders", false);
    if (!inSubfolders && !conf.getBoolean("sparkmr.output.lazy", false)) open(name);
  }

  public void write(byte[] block) throws Exception {
    if (inSubfolders) block = enterFolder(block);
    else if (oldApiWriter == null && newApiWriter == null) open(name);
    if (conf.getBoolean("sparkmr.output.frames", false)) {
      writeFrames(block);
      return;
    }
    if (format instanceof BytesOutputFormat) {
      oldApiWriter.write(null, block);
      return;
    }
    // To TextOutputFormat, many lines are one key. It adds the last newline itself.
    Text lines = new Text();
    lines.set(block, 0, block.length - 1);
    oldApiWriter.write(lines, null);
  }

  /** Blocks for subfolders come folder by folder, each after "FOLDER NUL". */
  byte[] enterFolder(byte[] block) throws Exception {
    int end = 0;
    while (block[end] != 0) end++;
    String wanted = Text.decode(block, 0, end);
    if (!wanted.equals(folder)) {
      // Opening the part again would empty it.
      if (!folders.add(wanted)) throw new IOException("a task returned to the folder " + wanted);
      close();
      folder = wanted;
      conf.set(BASE_NAME, folder + "/" + baseName); // The new API takes a file's name from here.
      open(folder + "/" + name);
    }
    return Arrays.copyOfRange(block, end + 1, block.length);
  }

  void open(String file) throws Exception {
    if (format instanceof OutputFormat) {
      FileSystem fs = FileOutputFormat.getOutputPath(conf).getFileSystem(conf);
      oldApiWriter = ((OutputFormat) format).getRecordWriter(fs, conf, file, Reporter.NULL);
    } else {
      newApiWriter = ((org.apache.hadoop.mapreduce.OutputFormat) format).getRecordWriter(context);
    }
  }

  void writeFrames(byte[] block) throws Exception {
    Class keys = conf.getOutputKeyClass(), values = conf.getOutputValueClass();
    for (ByteBuffer frames = ByteBuffer.wrap(block); frames.hasRemaining(); ) {
      Object key = writable(keys, frames), value = writable(values, frames);
      if (oldApiWriter != null) oldApiWriter.write(key, value);
      else newApiWriter.write(key, value);
    }
  }

  Object writable(Class kind, ByteBuffer frames) {
    int size = frames.getInt();
    Text text = new Text();
    text.set(frames.array(), frames.position(), Math.max(size, 0));
    frames.position(frames.position() + text.getLength());
    if (kind == NullWritable.class) return NullWritable.get();
    // A SequenceFile has one class for all its records, so there None is an empty Text.
    if (size < 0 && !conf.get("sparkmr.output.format").contains("File")) return NullWritable.get();
    if (kind == Text.class) return text;
    String word = text.toString();
    if (kind == IntWritable.class) return new IntWritable(Integer.parseInt(word));
    if (kind == LongWritable.class) return new LongWritable(Long.parseLong(word));
    if (kind == FloatWritable.class) return new FloatWritable(Float.parseFloat(word));
    if (kind == DoubleWritable.class) return new DoubleWritable(Double.parseDouble(word));
    if (kind == BooleanWritable.class) return new BooleanWritable(Boolean.parseBoolean(word));
    return new BytesWritable(org.apache.hadoop.util.StringUtils.hexStringToByte(word.replace(" ", "")));
  }

  public void close() throws IOException {
    try {
      if (oldApiWriter != null) oldApiWriter.close(Reporter.NULL);
      if (newApiWriter != null) newApiWriter.close(context);
    } catch (InterruptedException error) {
      throw new IOException(error);
    }
  }
}
