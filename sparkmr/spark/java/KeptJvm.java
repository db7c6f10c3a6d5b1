package sparkmr;

import java.io.*;
import java.nio.file.Files;
import java.util.*;
import org.apache.hadoop.fs.FileSystem;
import py4j.Py4JJavaServer;

/**
 * The JVM's side of launch/kept/. Between two runs, a thread of this class holds the lifeline open.
 * Janino compiles this, so it has no lambdas and no generics.
 */
public class KeptJvm extends Thread {
  static final long MILLISECONDS_FOR_TASKS = 2000;
  static final long MILLISECONDS_BEFORE_SHRINKING = 5000;
  /** Spark leaves a socket open for each context that it has had. */
  static final int MOST_RUNS = 200;

  static int runs;
  /** The thread that is waiting for a run. It is null during a run, and once the JVM is ending. */
  static KeptJvm waiting;

  final OutputStream lifeline;
  final File address;
  final byte[] ownAddress;
  final long began = System.currentTimeMillis(), end;

  KeptJvm(String lifeline, String address, int seconds) throws IOException {
    this.lifeline = new FileOutputStream(lifeline);
    this.address = new File(address);
    ownAddress = Files.readAllBytes(this.address.toPath());
    end = began + 1000L * seconds;
  }

  /** Forgets the run, and waits for the next one. Returns false if this JVM had better end. */
  public static synchronized boolean keep(
      Py4JJavaServer server, String lifeline, String address, int seconds) throws Exception {
    if (++runs == MOST_RUNS || !endThreadsOfRun()) return false;
    FileSystem.closeAll();
    // Spark remembers its first context's temporary folder. This method is private to Spark.
    Class utils = Class.forName("org.apache.spark.util.Utils$");
    Object instance = utils.getField("MODULE$").get(null);
    utils.getMethod("clearLocalRootDirs", new Class[0]).invoke(instance, new Object[0]);
    // Py4J holds each object that Python has seen, under a name such as o12.
    for (Iterator names = server.getGateway().getBindings().keySet().iterator(); names.hasNext(); ) {
      if (((String) names.next()).matches("o[0-9]+")) names.remove();
    }
    waiting = new KeptJvm(lifeline, address, seconds);
    waiting.start();
    return true;
  }

  /** Stops waiting, since the caller now holds the lifeline. Returns false if that is too late. */
  public static synchronized boolean wake() throws IOException {
    if (waiting == null) return false;
    waiting.lifeline.close();
    waiting = null;
    return true;
  }

  /** Exits in good order, after this call has been answered. */
  public static void exitSoon() {
    new Thread() {
      public void run() {
        System.exit(0);
      }
    }.start();
  }

  /** Waits for cancelled tasks, and ends a thread of Spark's that would hold its workers' variables. */
  static boolean endThreadsOfRun() throws InterruptedException {
    for (Object each : Thread.getAllStackTraces().keySet()) {
      Thread thread = (Thread) each;
      if (thread.getName().startsWith("Idle Worker Monitor")) thread.interrupt();
      if (thread.getName().startsWith("Executor task launch worker")) {
        thread.join(MILLISECONDS_FOR_TASKS);
        if (thread.isAlive()) return false;
      }
    }
    return true;
  }

  public void run() {
    boolean hasShrunk = false;
    try {
      while (isWanted()) {
        Thread.sleep(500L);
        if (!hasShrunk && isWanted() && System.currentTimeMillis() > began + MILLISECONDS_BEFORE_SHRINKING) {
          System.gc();
          hasShrunk = true;
        }
      }
    } catch (Exception addressIsGone) {
      // So no run can find this JVM.
    }
    giveUp(this);
  }

  boolean isWanted() throws IOException {
    return isWaiting(this)
        && System.currentTimeMillis() < end
        && Arrays.equals(ownAddress, Files.readAllBytes(address.toPath()));
  }

  static synchronized boolean isWaiting(KeptJvm thread) {
    return waiting == thread;
  }

  /** Ends the JVM, unless a run has woken it meanwhile. */
  static synchronized void giveUp(KeptJvm thread) {
    if (waiting != thread) return;
    waiting = null;
    exitSoon();
  }
}
