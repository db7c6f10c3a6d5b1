package sparkmr;

import java.io.IOException;
import java.util.*;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.LocatedFileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.PathFilter;
import org.apache.hadoop.fs.RemoteIterator;
import org.apache.hadoop.mapred.*;

/**
 * Lists and cuts the files of a table, which Python then reads through FileServer.
 * Hadoop's own listing reads all subfolders or none, and would skip a folder named _NAME=VALUE.
 */
public class PartitionedFiles extends FileInputFormat {
  /** The same listing, for a table that is read as lines. */
  public static class Text extends TextInputFormat {
    protected FileStatus[] listStatus(JobConf conf) throws IOException {
      return list(conf);
    }
  }

  protected FileStatus[] listStatus(JobConf conf) throws IOException {
    return list(conf);
  }

  static FileStatus[] list(JobConf conf) throws IOException {
    PathFilter usersFilter = getInputPathFilter(conf);
    List files = new ArrayList();
    for (Path pattern : getInputPaths(conf)) {
      FileSystem fs = pattern.getFileSystem(conf);
      FileStatus[] matches = fs.globStatus(pattern, new Listings.Everything());
      if (matches == null) throw new IOException("Input path does not exist: " + pattern);
      int visible = 0;
      for (FileStatus match : matches) {
        if (add(fs, match, true, conf, usersFilter, files)) visible++;
      }
      if (visible == 0) throw new IOException("Input Pattern " + pattern + " matches 0 files");
    }
    return (FileStatus[]) files.toArray(new FileStatus[0]);
  }

  /** Adds a file, or all the files under a folder. Returns false if the name is to be skipped. */
  static boolean add(FileSystem fs, FileStatus status, boolean isGiven, JobConf conf,
      PathFilter usersFilter, List files) throws IOException {
    if (Listings.isHidden(status, conf)) return false;
    if (usersFilter != null && !usersFilter.accept(status.getPath())) return false;
    if (!status.isDirectory()) {
      files.add(status);
      return true;
    }
    if (!isGiven && !Listings.isReadInside(status, conf)) {
      String ignore = "mapreduce.input.fileinputformat.input.dir.nonrecursive.ignore.subdirs";
      if (conf.getBoolean(ignore, false)) return true;
      throw new IOException("Not a file: " + status.getPath());
    }
    for (RemoteIterator inside = fs.listLocatedStatus(status.getPath()); inside.hasNext(); ) {
      add(fs, (LocatedFileStatus) inside.next(), false, conf, usersFilter, files);
    }
    return true;
  }

  public RecordReader getRecordReader(InputSplit split, JobConf conf, Reporter reporter) {
    throw new UnsupportedOperationException("Python reads these files");
  }
}
