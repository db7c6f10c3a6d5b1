package sparkmr;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.util.*;
import org.apache.hadoop.fs.FSError;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapred.JobConf;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.api.java.function.FlatMapFunction;
import org.apache.spark.broadcast.Broadcast;

/**
 * Takes a file out of a Python task's blocks, since Python cannot write to Hadoop's file systems.
 * The task sends the file's URI, then its usual blocks, then the URI again, then the file's blocks.
 */
public class SideFile implements FlatMapFunction {
  private static final long serialVersionUID = 1;
  private final Broadcast properties;

  SideFile(Broadcast properties) {
    this.properties = properties;
  }

  /** Returns the usual blocks. Each task writes its file after the last of them. */
  public static JavaRDD takeOut(JavaSparkContext spark, JavaRDD blocks, JobConf conf) {
    return blocks.mapPartitions(new SideFile(Confs.send(spark, conf)));
  }

  public Iterator call(Object blocks) {
    return new UsualBlocks((Iterator) blocks, properties);
  }

  static class UsualBlocks implements Iterator {
    final Iterator blocks;
    final Broadcast properties;
    final byte[] uri;
    byte[] ahead;

    UsualBlocks(Iterator blocks, Broadcast properties) {
      this.blocks = blocks;
      this.properties = properties;
      uri = (byte[]) blocks.next();
    }

    public boolean hasNext() {
      if (ahead == null && blocks.hasNext()) ahead = (byte[]) blocks.next();
      if (Arrays.equals(ahead, uri)) {
        ahead = null;
        if (blocks.hasNext()) writeFile();
      }
      return ahead != null;
    }

    public Object next() {
      hasNext();
      byte[] block = ahead;
      ahead = null;
      return block;
    }

    void writeFile() {
      Path file = new Path(new String(uri, StandardCharsets.UTF_8));
      try {
        OutputStream out = Confs.fileSystem(file, Confs.receive(properties)).create(file);
        try {
          while (blocks.hasNext()) out.write((byte[]) blocks.next());
        } finally {
          out.close();
        }
      } catch (IOException error) {
        throw new RuntimeException("sparkmr cannot write <" + file + ">", error);
      } catch (FSError error) { // Local disk fails so.
        throw new RuntimeException("sparkmr cannot write <" + file + ">", error);
      }
    }
  }
}
