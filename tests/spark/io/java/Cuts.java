package testing;

import java.io.*;
import java.nio.file.Files;
import java.util.*;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.*;
import org.apache.hadoop.io.compress.CompressionCodec;
import org.apache.hadoop.mapred.*;
import org.apache.hadoop.util.ReflectionUtils;
import sparkmr.BlockReader;

/** Cuts a file at every byte and reads it as a task does. A Spark job for each cut would take hours. */
public class Cuts {
  /** Returns each length, up to the whole, at which the file is read with no error. */
  public static String thatAreRead(JobConf conf, String name) throws Exception {
    File file = new File(name);
    byte[] whole = Files.readAllBytes(file.toPath());
    FileInputFormat.setInputPaths(conf, new Path[] {new Path(file.toURI())});
    StringBuilder lengths = new StringBuilder();
    for (int length = 0; length <= whole.length; length++) {
      OutputStream out = new FileOutputStream(file);
      out.write(whole, 0, length);
      out.close();
      if (isRead(conf)) lengths.append(length + " ");
    }
    return lengths.toString();
  }

  static boolean isRead(JobConf conf) throws Exception {
    DataOutputBuffer task = new DataOutputBuffer();
    for (Object split : splits(conf)) {
      task.writeInt(0);
      task.writeUTF(split.getClass().getName());
      ((Writable) split).write(task);
    }
    BlockReader.Blocks blocks = new BlockReader.Blocks(conf, Arrays.copyOf(task.getData(), task.getLength()));
    try {
      while (blocks.hasNext()) blocks.next();
      return true;
    } catch (RuntimeException error) {
      if (!error.getMessage().startsWith("sparkmr cannot read")) throw error;
      return false;
    } finally {
      blocks.onTaskCompletion(null);
    }
  }

  static List splits(JobConf conf) throws Exception {
    Object format = BlockReader.format(conf);
    if (format instanceof InputFormat) {
      return Arrays.asList((Object[]) ((InputFormat) format).getSplits(conf, conf.getNumMapTasks()));
    }
    org.apache.hadoop.mapreduce.JobContext job = new JobContextImpl(conf, new JobID());
    return ((org.apache.hadoop.mapreduce.InputFormat) format).getSplits(job);
  }

  /** Returns the bytes of a file that a codec has written. */
  public static byte[] compress(JobConf conf, String codecClass, byte[] data) throws Exception {
    CompressionCodec codec = (CompressionCodec) ReflectionUtils.newInstance(conf.getClassByName(codecClass), conf);
    ByteArrayOutputStream file = new ByteArrayOutputStream();
    OutputStream out = codec.createOutputStream(file);
    if (data.length > 0) out.write(data);
    out.close();
    return file.toByteArray();
  }

  /**
   * Writes a SequenceFile with a sync mark after every third record. Returns each length at which
   * it was a whole file.
   */
  public static String writeSequenceFile(JobConf conf, String name, String unit) throws Exception {
    SequenceFile.Writer.Option[] options = {
      SequenceFile.Writer.file(new Path(new File(name).toURI())),
      SequenceFile.Writer.keyClass(Text.class),
      SequenceFile.Writer.valueClass(Text.class),
      SequenceFile.Writer.compression(SequenceFile.CompressionType.valueOf(unit))
    };
    SequenceFile.Writer writer = SequenceFile.createWriter(conf, options);
    StringBuilder lengths = new StringBuilder(writer.getLength() + " ");
    for (int number = 1; number <= 8; number++) {
      writer.append((Writable) new Text("key " + number), (Writable) new Text("value " + number));
      lengths.append(writer.getLength() + " ");
      if (number % 3 == 0) writer.sync();
      lengths.append(writer.getLength() + " ");
    }
    writer.close();
    return lengths.toString() + new File(name).length();
  }
}
