package sparkmr;

import java.io.IOException;
import java.util.*;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.*;
import org.apache.hadoop.util.ToolRunner;

/**
 * Hadoop's file shell, with the codecs that jobs have, and with no hidden files on local disk.
 * Janino compiles this as it starts, so it has no lambdas and no generics.
 */
public class FileShell {
  public static void main(String[] arguments) throws Exception {
    Configuration conf = new Configuration();
    conf.setClassLoader(FileShell.class.getClassLoader());
    conf.set("fs.file.impl", PlainDisk.class.getName());
    // Janino compiles the codecs only when this call is reached.
    if (Arrays.asList(arguments).contains("-text")) Codecs.register(conf);
    FsShell shell = new FsShell(conf);
    int status;
    try {
      status = ToolRunner.run(shell, arguments);
    } catch (Exception badGenericFlag) {
      System.err.println(badGenericFlag);
      status = 1;
    } finally {
      shell.close();
    }
    System.exit(status);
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
