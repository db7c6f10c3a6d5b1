package sparkmr;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.io.*;
import org.apache.hadoop.mapred.*;
import org.apache.hadoop.mapreduce.task.TaskAttemptContextImpl;
import org.apache.hadoop.util.Progressable;
import org.apache.hadoop.util.ReflectionUtils;

/** Writes the blocks of task/formats/writers.py through any OutputFormat, of either API. */
public class BlockWriter implements OutputFormat {
  public void checkOutputSpecs(FileSystem fs, JobConf conf) {}

  public RecordWriter getRecordWriter(FileSystem fs, JobConf conf, String name, Progressable progress)
      throws IOException {
    String number = name.substring("part-".length());
    name = conf.get("sparkmr.output.prefix") + number + conf.get("sparkmr.output.suffix", "");
    if (conf.getBoolean("sparkmr.output.by.key", false)) return new PartInEachFolder(conf, name);
    Part part = new Part(conf, name);
    if (!conf.getBoolean("sparkmr.output.lazy", false)) part.open();
    return part;
  }

  /** For task/formats/key_folders.py, whose blocks come folder by folder, each after "FOLDER NUL". */
  static class PartInEachFolder implements RecordWriter {
    static final String BASE_NAME = "mapreduce.output.basename";
    final JobConf conf;
    final String name, baseName;
    String folder;
    Part part;

    PartInEachFolder(JobConf conf, String name) {
      this.conf = new JobConf(conf);
      this.name = name;
      baseName = conf.get(BASE_NAME, "part");
    }

    public void write(Object block, Object unused) throws IOException {
      byte[] bytes = (byte[]) block;
      int end = 0;
      while (bytes[end] != 0) end++;
      String wanted = Text.decode(bytes, 0, end);
      if (!wanted.equals(folder)) {
        close(Reporter.NULL);
        folder = wanted;
        conf.set(BASE_NAME, folder + "/" + baseName); // The new API takes a file's name from here.
        part = new Part(conf, folder + "/" + name);
      }
      part.write(Arrays.copyOfRange(bytes, end + 1, bytes.length), null);
    }

    public void close(Reporter reporter) throws IOException {
      if (part != null) part.close(reporter);
    }
  }

  static class Part implements RecordWriter {
    final JobConf conf;
    final String name;
    RecordWriter old;
    org.apache.hadoop.mapreduce.RecordWriter modern;
    TaskAttemptContextImpl context;

    Part(JobConf conf, String name) {
      this.conf = conf;
      this.name = name;
    }

    void open() throws IOException {
      try {
        Class kind = conf.getClassByName(conf.get("sparkmr.output.format"));
        Object format = ReflectionUtils.newInstance(kind, conf);
        if (format instanceof OutputFormat) {
          FileSystem fs = FileOutputFormat.getOutputPath(conf).getFileSystem(conf);
          old = ((OutputFormat) format).getRecordWriter(fs, conf, name, Reporter.NULL);
        } else {
          TaskAttemptID attempt = TaskAttemptID.forName(conf.get("mapreduce.task.attempt.id"));
          org.apache.hadoop.mapreduce.OutputFormat own = (org.apache.hadoop.mapreduce.OutputFormat) format;
          // Spark calls every task a map. The committer keeps that, and the file's name does not.
          own.getOutputCommitter(new TaskAttemptContextImpl(conf, attempt));
          if (!name.contains("-m-")) {
            attempt = TaskAttemptID.forName(attempt.toString().replace("_m_", "_r_"));
          }
          context = new TaskAttemptContextImpl(conf, attempt);
          modern = own.getRecordWriter(context);
        }
      } catch (Exception error) {
        throw new IOException(error);
      }
    }

    public void write(Object block, Object unused) throws IOException {
      if (old == null && modern == null) open();
      byte[] bytes = (byte[]) block;
      if (!conf.getBoolean("sparkmr.output.frames", false)) {
        // To TextOutputFormat, many lines are one key. It adds the last newline itself.
        Text lines = new Text();
        lines.set(bytes, 0, bytes.length - 1);
        old.write(lines, null);
        return;
      }
      Class keys = conf.getOutputKeyClass(), values = conf.getOutputValueClass();
      for (ByteBuffer frames = ByteBuffer.wrap(bytes); frames.hasRemaining(); ) {
        Object key = writable(keys, frames), value = writable(values, frames);
        try {
          if (old != null) old.write(key, value);
          else modern.write(key, value);
        } catch (InterruptedException error) {
          throw new IOException(error);
        }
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

    public void close(Reporter reporter) throws IOException {
      try {
        if (old != null) old.close(reporter);
        if (modern != null) modern.close(context);
      } catch (InterruptedException error) {
        throw new IOException(error);
      }
    }
  }
}
