import java.io.File;
import java.io.IOException;
import java.io.PrintStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.FileUtil;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.MiniDFSCluster;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.MiniYARNCluster;

/**
 * Runs HDFS and YARN until standard input closes, then deletes the folder given as argument.
 *
 * <p>Janino compiles this file, so it cannot use lambdas, var or inferred generic types.
 */
public class Cluster {
  public static void main(String[] args) throws Exception {
    // Standard output carries the addresses alone.
    PrintStream addresses = System.out;
    System.setOut(System.err);
    final File root = new File(args[0]);
    new Thread() {
      public void run() {
        stopWhenInputCloses(root);
      }
    }.start();
    try {
      start(addresses);
    } catch (Throwable failure) {
      failure.printStackTrace();
      // Without the addresses, the parent reports the log and closes standard input.
      addresses.close();
    }
  }

  static void start(PrintStream addresses) throws Exception {
    MiniDFSCluster dfs = new MiniDFSCluster.Builder(new HdfsConfiguration()).build();
    FileSystem fs = dfs.getFileSystem();
    fs.mkdirs(fs.getHomeDirectory());

    Configuration conf = new YarnConfiguration();
    conf.set("fs.defaultFS", fs.getUri().toString());
    MiniYARNCluster yarn = new MiniYARNCluster("yarn", 1, 1, 1);
    yarn.init(conf);
    yarn.start();
    if (!yarn.waitForNodeManagersToConnect(60000)) {
      throw new IllegalStateException("The NodeManager did not reach the ResourceManager");
    }

    String[] keys = {
      "fs.defaultFS",
      "yarn.resourcemanager.address",
      "yarn.resourcemanager.scheduler.address",
      "yarn.resourcemanager.webapp.address",
    };
    for (String key : keys) {
      addresses.println(key + "=" + yarn.getConfig().get(key));
    }
    Configuration node = yarn.getNodeManager(0).getConfig();
    addresses.println("logs=" + node.get("yarn.nodemanager.log-dirs"));
    addresses.close();
  }

  /** The pipe closes however the parent ends, even by SIGKILL. */
  static void stopWhenInputCloses(File root) {
    try {
      System.in.read();
      // Twice, since YARN answers the first round by writing logs and launching new attempts.
      for (int round = 0; round < 2; round++) {
        // Each container leads its own session, so no signal to a process group reaches them.
        for (Object process : ProcessHandle.current().descendants().toArray()) {
          ((ProcessHandle) process).destroyForcibly();
        }
        FileUtil.fullyDelete(root);
      }
    } catch (IOException failure) {
      failure.printStackTrace();
    } finally {
      // An orderly stop takes many seconds, to save state that nobody will read.
      Runtime.getRuntime().halt(0);
    }
  }
}
