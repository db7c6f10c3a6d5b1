package testing;

import java.io.IOException;
import org.apache.hadoop.fs.*;
import org.apache.hadoop.mapreduce.*;
import org.apache.hadoop.mapreduce.lib.output.*;

/** A text format whose committer keeps the parts in a place of its own until the job ends. */
public class OwnCommitter extends TextOutputFormat {
  public OutputCommitter getOutputCommitter(TaskAttemptContext task) {
    return new Committer();
  }

  public Path getDefaultWorkFile(TaskAttemptContext task, String extension) {
    return new Path(workFolder(task), getUniqueFile(task, "part", extension));
  }

  static Path workFolder(TaskAttemptContext task) {
    return new Path(getOutputPath(task), "_own/" + task.getTaskAttemptID());
  }

  static FileSystem disk(JobContext job) throws IOException {
    return getOutputPath(job).getFileSystem(job.getConfiguration());
  }

  public static class Committer extends OutputCommitter {
    public void setupJob(JobContext job) {}

    public void setupTask(TaskAttemptContext task) {}

    public boolean needsTaskCommit(TaskAttemptContext task) {
      return true;
    }

    public void commitTask(TaskAttemptContext task) throws IOException {
      disk(task).rename(workFolder(task), workFolder(task).suffix(".done"));
    }

    public void abortTask(TaskAttemptContext task) {}

    public void commitJob(JobContext job) throws IOException {
      Path output = getOutputPath(job);
      for (FileStatus part : disk(job).globStatus(new Path(output, "_own/*.done/part-*"))) {
        String name = part.getPath().getName();
        if (name.equals(job.getConfiguration().get("own.forgets"))) continue;
        disk(job).rename(part.getPath(), new Path(output, name));
      }
      disk(job).delete(new Path(output, "_own"), true);
      FSDataOutputStream marker = disk(job).create(new Path(output, "_SUCCESS"));
      marker.writeBytes("own");
      marker.close();
    }
  }
}
