package sparkmr;

import java.io.*;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.*;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.*;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.util.Progressable;

/**
 * A sandbox's HDFS: plain files in its hdfs/ folder, with the rules of HDFS. Every path goes through
 * `toFile`, which keeps it inside. Janino compiles this, so it has no lambdas and no generics.
 */
public class SandboxFileSystem extends FileSystem {
  /** Every host means this one. Nothing listens there; it is the address that courses set up. */
  static final URI ADDRESS = URI.create("hdfs://localhost:9000");
  static final long BLOCK_SIZE = 128L << 20;

  private final RawLocalFileSystem disk = new RawLocalFileSystem();
  private File root;
  private String user;
  private Path workingFolder;

  public void initialize(URI uri, Configuration conf) throws IOException {
    super.initialize(uri, conf);
    setConf(conf);
    disk.initialize(URI.create("file:///"), conf);
    // The data is found from this jar, in share/hadoop/hdfs/, so a copy of a sandbox has its own.
    String jar = getClass().getProtectionDomain().getCodeSource().getLocation().toString();
    root = new File(URI.create(jar).resolve("../../../hdfs")).getCanonicalFile();
    user = UserGroupInformation.getCurrentUser().getShortUserName();
    workingFolder = new Path("/user/" + user);
  }

  // Names.

  public String getScheme() {
    return ADDRESS.getScheme();
  }

  public URI getUri() {
    return ADDRESS;
  }

  public Path getWorkingDirectory() {
    return makeQualified(workingFolder);
  }

  public void setWorkingDirectory(Path folder) {
    workingFolder = makeQualified(folder);
  }

  protected void checkPath(Path path) {
    String scheme = path.toUri().getScheme();
    if (scheme != null && !scheme.equalsIgnoreCase(getScheme())) {
      throw new IllegalArgumentException("Wrong FS: " + path + ", expected: " + ADDRESS);
    }
  }

  /** Returns a file's one full name. Callers compare these, as to keep a job's input from harm. */
  public Path makeQualified(Path path) {
    checkPath(path);
    String name = path.toUri().getPath();
    if (!name.startsWith("/")) {
      boolean isOnlyHost = path.toUri().getAuthority() != null;
      name = (isOnlyHost ? "" : workingFolder.toUri().getPath()) + "/" + name;
    }
    return new Path(getScheme(), ADDRESS.getAuthority(), name);
  }

  public FileStatus[] globStatus(Path pattern) throws IOException {
    return super.globStatus(makeQualified(pattern));
  }

  public FileStatus[] globStatus(Path pattern, PathFilter filter) throws IOException {
    return super.globStatus(makeQualified(pattern), filter);
  }

  /** Returns the file on disk for a path, and refuses the two ways out: `..` and links. */
  File toFile(Path path) throws IOException {
    String name = makeQualified(path).toUri().getPath();
    File file = root;
    for (String part : name.split("/")) {
      if (part.isEmpty() || part.equals(".")) continue;
      if (part.equals("..")) throw new PathIOException(name, "HDFS has nothing above /");
      file = new File(file, part);
      if (Files.isSymbolicLink(file.toPath())) {
        throw new PathIOException(name, "the sandbox does not follow the link " + file);
      }
    }
    return file;
  }

  File toExistingFile(Path path) throws IOException {
    File file = toFile(path);
    if (!file.exists()) throw new FileNotFoundException("File does not exist: " + makeQualified(path));
    return file;
  }

  // Reading.

  public FileStatus getFileStatus(Path path) throws IOException {
    return status(makeQualified(path), toExistingFile(path));
  }

  /** Lists in the order of the names, as HDFS does. */
  public FileStatus[] listStatus(Path path) throws IOException {
    FileStatus own = getFileStatus(path);
    if (own.isFile()) return new FileStatus[] {own};
    File folder = toFile(path);
    String[] names = FileUtil.list(folder);
    Arrays.sort(names);
    List found = new ArrayList();
    for (String name : names) {
      try {
        // With three arguments, a colon in the name is not taken for the end of a scheme.
        found.add(status(new Path(own.getPath(), new Path(null, null, name)), new File(folder, name)));
      } catch (FileNotFoundException deletedMeanwhile) {
        continue;
      }
    }
    return (FileStatus[]) found.toArray(new FileStatus[0]);
  }

  FileStatus status(Path path, File file) throws IOException {
    PosixFileAttributes facts;
    try {
      LinkOption[] options = {LinkOption.NOFOLLOW_LINKS};
      facts = (PosixFileAttributes) Files.readAttributes(file.toPath(), PosixFileAttributes.class, options);
    } catch (NoSuchFileException error) {
      throw new FileNotFoundException("File does not exist: " + path);
    }
    boolean isFolder = facts.isDirectory();
    return new FileStatus(
        isFolder ? 0 : facts.size(),
        isFolder,
        isFolder ? 0 : 1,
        isFolder ? 0 : BLOCK_SIZE,
        facts.lastModifiedTime().toMillis(),
        facts.lastAccessTime().toMillis(),
        FsPermission.valueOf("-" + PosixFilePermissions.toString(facts.permissions())),
        user,
        "supergroup",
        path);
  }

  public FSDataInputStream open(Path path, int bufferSize) throws IOException {
    if (getFileStatus(path).isDirectory()) throw new FileNotFoundException("Path is not a file: " + path);
    return disk.open(onDisk(path), bufferSize);
  }

  public FsStatus getStatus(Path path) {
    long total = root.getTotalSpace(), free = root.getUsableSpace();
    return new FsStatus(total, total - free, free);
  }

  Path onDisk(Path path) throws IOException {
    return new Path(toExistingFile(path).toURI());
  }

  // Writing. New files and folders get their permissions from the user's umask.

  public FSDataOutputStream create(
      Path path, FsPermission permission, boolean overwrite, int bufferSize, short copies,
      long blockSize, Progressable progress) throws IOException {
    File file = toFile(path);
    if (file.isDirectory() || (file.exists() && !overwrite)) {
      throw new FileAlreadyExistsException(makeQualified(path) + " already exists");
    }
    mkdirs(makeQualified(path).getParent());
    return new FSDataOutputStream(new BufferedOutputStream(new FileOutputStream(file)), statistics);
  }

  public FSDataOutputStream append(Path path, int bufferSize, Progressable progress) throws IOException {
    return disk.append(onDisk(path), bufferSize, progress);
  }

  public boolean truncate(Path path, long length) throws IOException {
    return disk.truncate(onDisk(path), length);
  }

  public boolean mkdirs(Path path, FsPermission permission) throws IOException {
    File folder = toFile(path);
    if (folder.mkdirs() || folder.isDirectory()) return true;
    throw new PathIOException(path.toString(), "cannot make this folder: is a file in the way?");
  }

  /** Moves into a folder that is in the way, and never replaces a file. */
  public boolean rename(Path from, Path to) throws IOException {
    File source = toFile(from), target = toFile(to);
    if (source.equals(root)) return false;
    if (source.equals(target)) return source.exists();
    if (target.isDirectory()) target = new File(target, source.getName());
    return !target.exists() && source.renameTo(target);
  }

  public boolean delete(Path path, boolean recursive) throws IOException {
    File file = toFile(path);
    if (file.equals(root)) throw new PathIOException("/", "the root of HDFS cannot be deleted");
    if (!file.exists()) return false;
    if (!recursive && file.isDirectory() && FileUtil.list(file).length > 0) {
      throw new PathIsNotEmptyDirectoryException(path.toString());
    }
    return FileUtil.fullyDelete(file);  // Of a link in the folder, it deletes the link alone.
  }

  public void setPermission(Path path, FsPermission permission) throws IOException {
    String symbols = permission.getUserAction().SYMBOL
        + permission.getGroupAction().SYMBOL
        + permission.getOtherAction().SYMBOL;
    Files.setPosixFilePermissions(toExistingFile(path).toPath(), PosixFilePermissions.fromString(symbols));
  }

  public void setTimes(Path path, long modified, long accessed) throws IOException {
    disk.setTimes(onDisk(path), modified, accessed);
  }

  /** The same for Hadoop's other API, FileContext, which would otherwise call a NameNode. */
  public static class ForFileContext extends DelegateToFileSystem {
    public ForFileContext(URI uri, Configuration conf) throws IOException, URISyntaxException {
      super(uri, new SandboxFileSystem(), conf, "hdfs", false);
    }

    public void checkPath(Path path) {}
  }
}
