package sparkmr;

import java.io.IOException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.*;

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
      if (deep && status.isDirectory()) addContents(fs, status.getPath(), name, deep, text);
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
   * Lists what the patterns match, in their order, each after a plus. Names that Hadoop would skip,
   * there or in the folders, come after a minus.
   */
  public static String inputs(Configuration conf, String patterns) throws IOException {
    boolean recursive = conf.getBoolean("mapreduce.input.fileinputformat.input.dir.recursive", false);
    StringBuilder text = new StringBuilder();
    for (String pattern : patterns.split("\0")) {
      FileSystem fs = new Path(pattern).getFileSystem(conf);
      FileStatus[] matches = fs.globStatus(new Path(pattern), new Everything());
      if (matches == null) continue;
      for (FileStatus match : matches) {
        text.append((isHidden(match) ? "-" : "+") + match.getPath() + "\0");
        if (match.isDirectory() && !isHidden(match)) addHidden(fs, match.getPath(), recursive, text);
      }
    }
    return text.toString();
  }

  static void addHidden(FileSystem fs, Path folder, boolean recursive, StringBuilder text)
      throws IOException {
    for (FileStatus status : fs.listStatus(folder)) {
      if (isHidden(status)) text.append("-" + status.getPath() + "\0");
      else if (recursive && status.isDirectory()) addHidden(fs, status.getPath(), recursive, text);
    }
  }

  static boolean isHidden(FileStatus status) {
    String name = status.getPath().getName();
    return name.startsWith("_") || name.startsWith(".");
  }
}
