package sparkmr;

import java.io.IOException;
import java.util.*;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapred.JobConf;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.broadcast.Broadcast;

/** Sends a JobConf to tasks as a plain map. Its own form is much slower, as it gzips every entry. */
public class Confs {
  public static Broadcast send(JavaSparkContext spark, JobConf conf) {
    HashMap properties = new HashMap();
    for (Iterator entries = conf.iterator(); entries.hasNext(); ) {
      Map.Entry entry = (Map.Entry) entries.next();
      properties.put(entry.getKey(), entry.getValue());
    }
    return spark.broadcast(properties);
  }

  /**
   * Returns a path's file system, ready to be written to. S3A keeps a copy of the conf with a class
   * loader of its own, which would not find LocalDisk when S3A buffers an upload.
   */
  public static FileSystem fileSystem(Path path, JobConf conf) throws IOException {
    FileSystem fs = path.getFileSystem(conf);
    if (fs.getClass().getName().endsWith(".S3AFileSystem")) {
      fs.getConf().setClassLoader(conf.getClassLoader());
    }
    return fs;
  }

  public static JobConf receive(Broadcast properties) {
    JobConf conf = new JobConf(false);
    for (Object entry : ((Map) properties.value()).entrySet()) {
      conf.set((String) ((Map.Entry) entry).getKey(), (String) ((Map.Entry) entry).getValue());
    }
    return conf;
  }
}
