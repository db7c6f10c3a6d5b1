package sparkmr;

import java.text.SimpleDateFormat;
import java.util.*;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapred.*;
import org.apache.hadoop.mapreduce.TaskType;
import org.apache.hadoop.mapreduce.lib.output.PathOutputCommitter;
import org.apache.hadoop.mapreduce.lib.output.PathOutputCommitterFactory;
import org.apache.hadoop.util.ReflectionUtils;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.api.java.function.FlatMapFunction;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.mapred.SparkHadoopMapRedUtil;

/**
 * Writes an RDD of blocks under the OutputFormat's own committer, as a Hadoop job does. Spark's own
 * methods serve one of Hadoop's two APIs each, and do not tell what their tasks wrote.
 */
public class Commit implements FlatMapFunction {
  private static final long serialVersionUID = 1;
  private final Broadcast properties;

  Commit(Broadcast properties) {
    this.properties = properties;
  }

  /** Lets the OutputFormat refuse the job or complete its settings, as Hadoop does at submission. */
  public static void checkSpecs(JobConf conf) throws Exception {
    Object format = format(conf);
    if (format instanceof OutputFormat) {
      FileSystem fs = FileOutputFormat.getOutputPath(conf).getFileSystem(conf);
      ((OutputFormat) format).checkOutputSpecs(fs, conf);
    } else {
      JobContext job = new JobContextImpl(conf, new JobID());
      ((org.apache.hadoop.mapreduce.OutputFormat) format).checkOutputSpecs(job);
    }
  }

  static Object format(JobConf conf) throws Exception {
    return ReflectionUtils.newInstance(conf.getClassByName(conf.get("sparkmr.output.format")), conf);
  }

  /**
   * Runs the job, and returns the files that its tasks wrote, each as "size path" and then NUL. A
   * task whose files only its committer knows gives "? number" in their place.
   */
  public static String write(JavaSparkContext spark, JavaRDD blocks, JobConf conf) throws Exception {
    JobID id = new JobID(new SimpleDateFormat("yyyyMMddHHmmss").format(new Date()), blocks.id());
    conf.set("mapreduce.job.id", id.toString());
    conf.set("spark.sql.sources.writeJobUUID", UUID.randomUUID().toString()); // For S3's committers.
    org.apache.hadoop.mapreduce.OutputCommitter committer = new Attempt(conf, 0, 0).committer;
    JobContext job = new JobContextImpl(conf, id);
    committer.setupJob(job);
    try {
      StringBuilder written = new StringBuilder();
      for (Object files : blocks.mapPartitions(new Commit(Confs.send(spark, conf))).collect()) {
        written.append(files);
      }
      committer.commitJob(job);
      return written.toString();
    } catch (Exception error) {
      try {
        committer.abortJob(job, org.apache.hadoop.mapreduce.JobStatus.State.FAILED);
      } catch (Exception second) {
        error.addSuppressed(second);
      }
      throw error;
    }
  }

  public Iterator call(Object partition) throws Exception {
    Iterator blocks = (Iterator) partition;
    boolean hasRecords = blocks.hasNext(); // A task that fails before its first block makes no file.
    TaskContext task = TaskContext.get();
    int attemptNumber = task.stageAttemptNumber() << 16 | task.attemptNumber();
    Attempt attempt = new Attempt(Confs.receive(properties), task.partitionId(), attemptNumber);
    attempt.committer.setupTask(attempt.context);
    try {
      attempt.write(blocks);
      String files = attempt.files(hasRecords);
      // Spark lets only one attempt of each task commit.
      int job = attempt.context.getJobID().getId();
      SparkHadoopMapRedUtil.commitTask(attempt.committer, attempt.context, job, task.partitionId());
      return Collections.singleton(files).iterator();
    } catch (Exception error) {
      try {
        attempt.committer.abortTask(attempt.context);
      } catch (Exception second) {
        error.addSuppressed(second);
      }
      throw error;
    }
  }

  /** With any committer but the usual one, an old-API format takes the output's folder for its own. */
  public static class NoCommitter extends OutputCommitter {
    public void setupJob(JobContext job) {}

    public void setupTask(TaskAttemptContext task) {}

    public boolean needsTaskCommit(TaskAttemptContext task) {
      return false;
    }

    public void commitTask(TaskAttemptContext task) {}

    public void abortTask(TaskAttemptContext task) {}
  }

  /** One attempt at one task, set up as Hadoop sets up its own. */
  static class Attempt {
    final JobConf conf;
    final TaskAttemptContext context;
    final Object format;
    final PathOutputCommitter ofTheSite;
    final org.apache.hadoop.mapreduce.OutputCommitter committer;

    Attempt(JobConf conf, int partition, int number) throws Exception {
      boolean isMap = conf.get("sparkmr.output.prefix").endsWith("-m-");
      JobID job = JobID.forName(conf.get("mapreduce.job.id"));
      TaskID task = new TaskID(job, isMap ? TaskType.MAP : TaskType.REDUCE, partition);
      TaskAttemptID id = new TaskAttemptID(task, number);
      conf.set("mapreduce.task.id", task.toString());
      conf.set("mapreduce.task.attempt.id", id.toString());
      conf.setBoolean("mapreduce.task.ismap", isMap);
      conf.setInt("mapreduce.task.partition", partition);
      this.conf = conf;
      Confs.fileSystem(FileOutputFormat.getOutputPath(conf), conf);
      context = new TaskAttemptContextImpl(conf, id);
      format = Commit.format(conf);
      ofTheSite = sitesCommitter();
      if (ofTheSite != null) committer = ofTheSite;
      else if (format instanceof OutputFormat) committer = conf.getOutputCommitter();
      else committer = ((org.apache.hadoop.mapreduce.OutputFormat) format).getOutputCommitter(context);
    }

    /**
     * Returns the committer that the site has chosen for the output's file system, such as one of
     * S3A's, or null. Formats of the old API never ask for that by themselves.
     */
    PathOutputCommitter sitesCommitter() throws Exception {
      Class kind = format.getClass();
      boolean isPlainFile = kind == TextOutputFormat.class || kind == BytesOutputFormat.class
          || kind == SequenceFileOutputFormat.class;
      if (!isPlainFile || conf.getOutputCommitter().getClass() != FileOutputCommitter.class) return null;
      PathOutputCommitter chosen =
          PathOutputCommitterFactory.createCommitter(FileOutputFormat.getOutputPath(conf), context);
      boolean isUsual = chosen.getClass() == org.apache.hadoop.mapreduce.lib.output.FileOutputCommitter.class;
      return isUsual ? null : chosen;
    }

    /** Returns the context in which an old-API format writes straight to the site's committer's folder. */
    TaskAttemptContext inWorkFolder() throws Exception {
      JobConf forFormat = new JobConf(conf);
      forFormat.set(org.apache.hadoop.mapreduce.lib.output.FileOutputFormat.OUTDIR,
          ofTheSite.getWorkPath().toString());
      forFormat.setOutputCommitter(NoCommitter.class);
      return new TaskAttemptContextImpl(forFormat, context.getTaskAttemptID());
    }

    void write(Iterator blocks) throws Exception {
      if (workFolder() != null) FileOutputFormat.setWorkOutputPath(conf, workFolder());
      BlockWriter writer = new BlockWriter(format, ofTheSite == null ? context : inWorkFolder());
      try {
        while (blocks.hasNext()) writer.write((byte[]) blocks.next());
      } catch (Exception error) {
        org.apache.hadoop.io.IOUtils.closeStream(writer);
        throw error;
      }
      writer.close();
    }

    /** Where the files wait, if the committer is Hadoop's usual one, which only moves them. */
    Path workFolder() throws Exception {
      if (committer.getClass() == FileOutputCommitter.class) {
        return ((FileOutputCommitter) committer).getWorkPath(context, FileOutputFormat.getOutputPath(conf));
      }
      if (committer.getClass() == org.apache.hadoop.mapreduce.lib.output.FileOutputCommitter.class) {
        return ((PathOutputCommitter) committer).getWorkPath();
      }
      return null;
    }

    String files(boolean hasRecords) throws Exception {
      Path folder = workFolder();
      if (folder != null) {
        FileSystem fs = folder.getFileSystem(conf);
        if (fs.exists(folder)) return Listings.contents(fs, folder, true);
      }
      // Others, such as a database's format, may write no files at all.
      boolean writesFiles = format instanceof FileOutputFormat
          || format instanceof org.apache.hadoop.mapreduce.lib.output.FileOutputFormat
          || (folder == null && committer instanceof PathOutputCommitter)
          || (folder == null && format instanceof org.apache.hadoop.mapreduce.lib.output.FilterOutputFormat);
      return hasRecords && writesFiles ? "? " + conf.get("mapreduce.task.partition") + "\0" : "";
    }
  }
}
