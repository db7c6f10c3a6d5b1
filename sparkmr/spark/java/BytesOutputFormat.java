package sparkmr;

import java.io.IOException;
import java.io.OutputStream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapred.*;
import org.apache.hadoop.util.Progressable;

/** Writes the very bytes that it is given, for a format that Python has laid out already. */
public class BytesOutputFormat extends FileOutputFormat {
  public RecordWriter getRecordWriter(FileSystem unused, JobConf conf, String name, Progressable progress)
      throws IOException {
    Path file = getTaskOutputPath(conf, name);
    return new Writer(file.getFileSystem(conf).create(file, progress));
  }

  static class Writer implements RecordWriter {
    final OutputStream out;

    Writer(OutputStream out) {
      this.out = out;
    }

    public void write(Object key, Object bytes) throws IOException {
      out.write((byte[]) bytes);
    }

    public void close(Reporter reporter) throws IOException {
      out.close();
    }
  }
}
