import java.io.BufferedReader;
import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Iterator;
import java.util.StringJoiner;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.RawComparator;
import org.apache.hadoop.io.SequenceFile;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.MapReduceBase;
import org.apache.hadoop.mapred.OutputCollector;
import org.apache.hadoop.mapred.Reducer;
import org.apache.hadoop.mapred.Reporter;
import org.apache.hadoop.streaming.StreamJob;
import org.apache.hadoop.util.ReflectionUtils;
import org.apache.hadoop.util.ToolRunner;

/**
 * Runs many Streaming jobs in one JVM. A request is a line of percent-encoded words, either
 * "run ARGUMENT..." or "read SEQUENCE-FILE", and its reply is one line.
 */
public class StreamingServer {
  public static void main(String[] unused) throws Exception {
    PrintStream replies = System.out;
    System.setOut(System.err);
    BufferedReader requests = new BufferedReader(new InputStreamReader(System.in));
    for (String request; (request = requests.readLine()) != null; ) {
      String[] words = request.split(" ", -1);
      String[] arguments = new String[words.length - 1];
      Arrays.setAll(arguments, i -> URLDecoder.decode(words[i + 1], StandardCharsets.UTF_8));
      try {
        replies.println(words[0].equals("run") ? run(arguments) : read(arguments[0]));
      } catch (Exception error) {
        replies.println(error.toString().replaceAll("\\s", "_"));
      }
    }
    System.exit(0);
  }

  static String run(String[] arguments) throws Exception {
    return String.valueOf(ToolRunner.run(new StreamJob(), arguments));
  }

  /** The header, then each record in hex: all of the file but its random sync marks. */
  static String read(String file) throws IOException {
    Configuration conf = new Configuration();
    try (var reader = new SequenceFile.Reader(conf, SequenceFile.Reader.file(new Path(file)))) {
      String codec = reader.isCompressed() ? reader.getCompressionCodec().getClass().getName() : "";
      String classes = reader.getKeyClassName() + "," + reader.getValueClassName();
      StringJoiner words = new StringJoiner(" ");
      words.add(classes + "," + reader.getCompressionType() + "," + codec);
      Writable key = (Writable) ReflectionUtils.newInstance(reader.getKeyClass(), conf);
      Writable value = (Writable) ReflectionUtils.newInstance(reader.getValueClass(), conf);
      HexFormat hex = HexFormat.of();
      while (reader.next(key, value)) {
        words.add(hex.formatHex(bytes(key)) + ":" + hex.formatHex(bytes(value)));
      }
      return words.toString();
    }
  }

  static byte[] bytes(Writable writable) throws IOException {
    ByteArrayOutputStream buffer = new ByteArrayOutputStream();
    writable.write(new DataOutputStream(buffer));
    return buffer.toByteArray();
  }

  /**
   * Writes each record's rank. Records share one when the job's comparator calls them equal, or
   * puts each before the other, as KeyFieldBasedComparator does when both keys lack a field.
   */
  public static class Ranks extends MapReduceBase
      implements Reducer<Writable, Writable, Text, Text> {
    private RawComparator<?> comparator;
    private byte[] last;
    private int rank;

    @Override
    public void configure(JobConf job) {
      comparator = job.getOutputKeyComparator();
    }

    @Override
    public void reduce(
        Writable key, Iterator<Writable> values, OutputCollector<Text, Text> out, Reporter unused)
        throws IOException {
      byte[] next = bytes(key);
      if (last != null && compare(last, next) != compare(next, last)) {
        rank++;
      }
      last = next;
      for (; values.hasNext(); values.next()) {
        out.collect(new Text(String.valueOf(rank)), null);
      }
    }

    private int compare(byte[] a, byte[] b) {
      return Integer.signum(comparator.compare(a, 0, a.length, b, 0, b.length));
    }
  }
}
