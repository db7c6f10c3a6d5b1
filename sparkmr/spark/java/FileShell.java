package sparkmr;

import java.io.FileOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.util.*;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.*;
import org.apache.hadoop.util.ToolRunner;

/**
 * Hadoop's file shell, with the codecs that jobs have, and with no hidden files on local disk.
 * Janino compiles this, so it has no lambdas and no generics.
 */
public class FileShell {
  public static void main(String[] arguments) throws Exception {
    System.exit(run(new Configuration(), arguments, true));
  }

  /** Runs in the kept JVM. NUL ends each argument, and `out` and `err` are named pipes. */
  public static int runKept(String arguments, boolean extended, String folder, String out, String err)
      throws Exception {
    PrintStream usualOut = System.out, usualErr = System.err;
    PrintStream newOut = new PrintStream(new FileOutputStream(out), true);
    PrintStream newErr = new PrintStream(new FileOutputStream(err), true);
    System.setProperty("user.dir", folder);  // Hadoop's local disk takes its working folder from this.
    System.setOut(newOut);
    System.setErr(newErr);
    try {
      String[] words = arguments.split("\0", -1);
      return run(new AlwaysQuiet(), (String[]) Arrays.copyOf(words, words.length - 1), extended);
    } finally {
      System.setOut(usualOut);
      System.setErr(usualErr);
      newOut.close();
      newErr.close();
    }
  }

  static int run(Configuration conf, String[] arguments, boolean extended) throws Exception {
    conf.setClassLoader(FileShell.class.getClassLoader());
    if (extended) conf.set("fs.file.impl", PlainDisk.class.getName());
    // Janino compiles the codecs only when this call is reached.
    if (Arrays.asList(arguments).contains("-text")) Codecs.register(conf);
    FsShell shell = new FsShell(conf);
    try {
      return ToolRunner.run(shell, arguments);
    } catch (Exception badGenericFlag) {
      System.err.println(badGenericFlag);
      return 1;
    } finally {
      shell.close();
    }
  }

  /** The shell insists on each settings file that the JVM has heard of, unless it is quiet. */
  public static class AlwaysQuiet extends Configuration {
    public void setQuietMode(boolean ignored) {}
  }

  public static class PlainDisk extends LocalFileSystem {
    public PlainDisk() {
      super.setWriteChecksum(false);
    }

    /** A hidden .NAME.crc would make Hadoop refuse the file once the user has edited it. */
    public void setWriteChecksum(boolean ignored) {}

    /** Leaves out the file that a Mac's Finder puts in each folder that it has shown. */
    public FileStatus[] listStatus(Path folder) throws IOException {
      List found = new ArrayList();
      for (FileStatus status : super.listStatus(folder)) {
        if (!status.getPath().getName().equals(".DS_Store")) found.add(status);
      }
      return (FileStatus[]) found.toArray(new FileStatus[0]);
    }

    /** A folder that lists as empty can be deleted. */
    public boolean delete(Path path, boolean recursive) throws IOException {
      return super.delete(path, recursive || (isDirectory(path) && listStatus(path).length == 0));
    }
  }
}
