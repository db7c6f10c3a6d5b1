package testing;

import java.io.*;
import java.net.URI;
import java.util.*;
import org.apache.hadoop.fs.*;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.permission.FsPermission;

/**
 * store:/PATH is local disk that renames as an object store does: it copies the files in name order,
 * and then deletes them. After each of those moves it logs what the watched folder holds.
 */
public class ObjectStore extends RawLocalFileSystem {
  public URI getUri() {
    return URI.create("store:///");
  }

  public void setPermission(Path path, FsPermission permission) {}

  public void setOwner(Path path, String user, String group) {}

  public File pathToFile(Path path) {
    if (getConf() != null && path.getName().equals(getConf().get("store.refuses"))) {
      throw new IllegalStateException("the store is down");
    }
    return super.pathToFile(path);
  }

  public FileStatus getFileStatus(Path path) throws IOException {
    File file = pathToFile(path);
    if (!file.exists()) throw new FileNotFoundException(path.toString());
    return new FileStatus(file.length(), file.isDirectory(), 1, 1 << 25, 0, makeQualified(path));
  }

  public boolean rename(Path from, Path to) throws IOException {
    if (!isDirectory(from)) return super.rename(from, to);
    String[] names = pathToFile(from).list();
    Arrays.sort((Object[]) names);
    mkdirs(to);
    for (String name : names) {
      if (new Path(to, name).toString().endsWith(getConf().get("store.fails.on", "nothing"))) {
        getConf().unset("store.fails.on");
        throw new IOException("the store is down");
      }
      FileUtil.copy((FileSystem) this, new Path(from, name), (FileSystem) this, new Path(to, name), false, getConf());
      log();
    }
    for (int i = names.length - 1; i >= 0; i--) {
      delete(new Path(from, names[i]), true);
      log();
    }
    return delete(from, true);
  }

  void log() throws IOException {
    File watched = new File(getConf().get("store.watched"));
    Writer log = new FileWriter(watched + ".log", true);
    log.write(watched.exists() ? Arrays.toString((Object[]) watched.list()) + "\n" : "");
    log.close();
  }
}
