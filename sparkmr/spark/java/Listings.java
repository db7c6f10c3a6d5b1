package sparkmr;

import java.io.IOException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.*;
import org.apache.hadoop.fs.viewfs.ViewFileSystem;
import org.apache.hadoop.hdfs.ViewDistributedFileSystem;

/** Listings for Python, each as one string in which NUL ends an entry. Py4J is slow for many calls. */
public class Listings {
  static class Everything implements PathFilter {
    public boolean accept(Path path) {
      return true;
    }
  }

  /** Lists what is in a folder, each as "size path". A folder's path ends in a slash. */
  public static String contents(FileSystem fs, Path folder, boolean deep) throws IOException {
    StringBuilder text = new StringBuilder();
    addContents(fs, folder, "", deep, text);
    return text.toString();
  }

  static void addContents(FileSystem fs, Path folder, String prefix, boolean deep, StringBuilder text)
      throws IOException {
    for (FileStatus status : fs.listStatus(folder)) {
      String name = prefix + status.getPath().getName() + (status.isDirectory() ? "/" : "");
      text.append(status.getLen() + " " + name + "\0");
      try {
        if (deep && status.isDirectory()) addContents(fs, status.getPath(), name, deep, text);
      } catch (IOException error) {
        if (fs.exists(status.getPath())) throw error; // A killed attempt deletes its own folder.
      }
    }
  }

  /** Describes each of the files as "size time", by when it was last changed. */
  public static String describe(Configuration conf, String files) throws IOException {
    StringBuilder text = new StringBuilder();
    for (String file : files.split("\0")) {
      FileStatus status = new Path(file).getFileSystem(conf).getFileStatus(new Path(file));
      text.append(status.getLen() + " " + status.getModificationTime() + "\0");
    }
    return text.toString();
  }

  /**
   * Lists each name as a whole URI or, under `followMounts`, as what it stands for behind viewfs.
   * A name that is no path stays as it is, since a user's InputFormat may call its splits anything.
   */
  public static String wholeUris(Configuration conf, String names, boolean followMounts) {
    StringBuilder text = new StringBuilder();
    for (String name : names.split("\0", -1)) {
      String uri = name;
      try {
        Path path = new Path(name);
        FileSystem fs = path.getFileSystem(conf);
        uri = fs.makeQualified(path).toString();
        boolean hasMounts = fs instanceof ViewFileSystem || fs instanceof ViewDistributedFileSystem;
        if (followMounts && hasMounts) uri = fs.resolvePath(path).toString();
      } catch (IOException notThere) {
        // A pattern, or a folder that is yet to be made.
      } catch (IllegalArgumentException notAPath) {
        // It stays as it is.
      }
      text.append(uri + "\0");
    }
    return text.toString();
  }

  /** Returns the first of the URIs that exists and that the user may look at, or null. */
  public static String firstExisting(Configuration conf, String uris) {
    for (String uri : uris.split("\0")) {
      try {
        if (new Path(uri).getFileSystem(conf).exists(new Path(uri))) return uri;
      } catch (IOException forbidden) {
        continue;
      } catch (IllegalArgumentException notAPath) {
        continue;
      }
    }
    return null;
  }

  /**
   * Lists what the patterns match, in their order, each after a plus. Names that Hadoop would skip,
   * there or in the folders, come after a minus.
   */
  public static String inputs(Configuration conf, String patterns) throws IOException {
    StringBuilder text = new StringBuilder();
    for (String pattern : patterns.split("\0")) {
      FileSystem fs = new Path(pattern).getFileSystem(conf);
      FileStatus[] matches = fs.globStatus(new Path(pattern), new Everything());
      if (matches == null) continue;
      for (FileStatus match : matches) {
        text.append((isHidden(match, conf) ? "-" : "+") + match.getPath() + "\0");
        if (match.isDirectory() && !isHidden(match, conf)) addHidden(fs, match.getPath(), conf, text);
      }
    }
    return text.toString();
  }

  static void addHidden(FileSystem fs, Path folder, Configuration conf, StringBuilder text)
      throws IOException {
    for (FileStatus status : fs.listStatus(folder)) {
      if (isHidden(status, conf)) text.append("-" + status.getPath() + "\0");
      else if (status.isDirectory() && isReadInside(status, conf)) addHidden(fs, status.getPath(), conf, text);
    }
  }

  /** Whether a folder inside an input folder is read. */
  static boolean isReadInside(FileStatus folder, Configuration conf) {
    return isPartition(folder, conf)
        || conf.getBoolean("mapreduce.input.fileinputformat.input.dir.recursive", false);
  }

  static boolean isHidden(FileStatus status, Configuration conf) {
    String name = status.getPath().getName();
    return (name.startsWith("_") && !isPartition(status, conf)) || name.startsWith(".");
  }

  static boolean isPartition(FileStatus status, Configuration conf) {
    return status.isDirectory() && status.getPath().getName().indexOf('=', 1) > 0
        && conf.getBoolean("sparkmr.input.partitions", false);
  }
}
