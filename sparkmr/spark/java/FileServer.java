package sparkmr;

import java.io.*;
import java.net.*;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.PrivilegedExceptionAction;
import java.util.*;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.spark.TaskContext;
import org.apache.spark.executor.InputMetrics;
import org.apache.spark.util.TaskCompletionListener;

/**
 * Lets served_files.py read any part of some files, with this JVM's file systems and credentials.
 *
 * It listens on loopback, for as long as one task or one listing lasts. A client must know the
 * secret, and can name only the files that were added, by their numbers.
 */
public class FileServer implements Runnable, Closeable, TaskCompletionListener {
  final Configuration conf;
  final UserGroupInformation user;
  final ServerSocket listener;
  final String secret = UUID.randomUUID().toString();
  final List files = Collections.synchronizedList(new ArrayList());
  /** Where the bytes that it serves are counted. In a task, these are the task's own. */
  InputMetrics metrics = new InputMetrics();

  public FileServer(Configuration conf) throws IOException {
    this.conf = conf;
    user = UserGroupInformation.getCurrentUser();
    listener = new ServerSocket(0, 50, InetAddress.getByName("127.0.0.1"));
    inBackground(this);
  }

  static void inBackground(Runnable work) {
    Thread thread = new Thread(work, "sparkmr-files");
    thread.setDaemon(true);
    thread.start();
  }

  /** Adds files, which NUL separates. Returns "port secret number", with the first one's number. */
  public String add(String uris) {
    String address = listener.getLocalPort() + " " + secret + " " + files.size();
    for (String uri : uris.split("\0")) {
      if (!uri.isEmpty()) files.add(new Path(uri));
    }
    return address;
  }

  public void run() {
    try {
      while (true) inBackground(new Connection(this, listener.accept()));
    } catch (IOException closed) {
      return;
    }
  }

  synchronized void count(long bytes) {
    metrics.incBytesRead(bytes);
  }

  public void close() throws IOException {
    listener.close();
  }

  public void onTaskCompletion(TaskContext context) {
    org.apache.hadoop.io.IOUtils.closeStream(this);
  }

  /**
   * Serves one file. The client sends the secret and the file's number, and then a start and a
   * length for each read. Each answer is a length and that many bytes; the first holds the file's
   * size. A negative length comes before an error's text.
   */
  static class Connection implements Runnable {
    static final int MOST_BYTES = 4 << 20;
    final FileServer server;
    final Socket socket;
    DataInputStream requests;
    DataOutputStream answers;

    Connection(FileServer server, Socket socket) {
      this.server = server;
      this.socket = socket;
    }

    public void run() {
      try {
        socket.setTcpNoDelay(true);
        requests = new DataInputStream(new BufferedInputStream(socket.getInputStream()));
        answers = new DataOutputStream(new BufferedOutputStream(socket.getOutputStream()));
        if (knowsSecret()) server.user.doAs(new Serving(this));
      } catch (Exception clientHasLeft) {
        return;
      } finally {
        org.apache.hadoop.io.IOUtils.closeSocket(socket);
      }
    }

    boolean knowsSecret() throws IOException {
      byte[] secret = server.secret.getBytes(StandardCharsets.UTF_8), given = new byte[secret.length];
      socket.setSoTimeout(60000);
      requests.readFully(given);
      socket.setSoTimeout(0);
      return MessageDigest.isEqual(secret, given);
    }

    void serve() throws IOException {
      FSDataInputStream file = null;
      try {
        Path path = (Path) server.files.get(requests.readInt());
        FileSystem fs = path.getFileSystem(server.conf);
        file = fs.open(path);
        answer(java.nio.ByteBuffer.allocate(8).putLong(fs.getFileStatus(path).getLen()).array(), 1);
        while (true) {
          long start = requests.readLong();
          byte[] bytes = new byte[Math.min(requests.readInt(), MOST_BYTES)];
          file.readFully(start, bytes);
          answer(bytes, 1);
          server.count(bytes.length);
        }
      } catch (Exception error) {
        answer(error.toString().getBytes(StandardCharsets.UTF_8), -1);
      } finally {
        org.apache.hadoop.io.IOUtils.closeStream(file);
      }
    }

    void answer(byte[] bytes, int sign) throws IOException {
      answers.writeInt(sign * bytes.length);
      answers.write(bytes);
      answers.flush();
    }
  }

  static class Serving implements PrivilegedExceptionAction {
    final Connection connection;

    Serving(Connection connection) {
      this.connection = connection;
    }

    public Object run() throws IOException {
      connection.serve();
      return null;
    }
  }
}
