package sparkmr;

import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.mapred.*;
import org.apache.hadoop.mapreduce.lib.input.CombineFileSplit;

/** What a split says about itself, in either of Hadoop's two APIs. */
public class SplitFacts {
  public static String fileOf(Object split) {
    if (split instanceof FileSplit) return ((FileSplit) split).getPath().toString();
    if (split instanceof org.apache.hadoop.mapreduce.lib.input.FileSplit) {
      return ((org.apache.hadoop.mapreduce.lib.input.FileSplit) split).getPath().toString();
    }
    return split.toString();
  }

  /** The pieces of files that the split covers, as FileSplits. A split of another kind has none. */
  public static List piecesOf(Object split) {
    List pieces = new ArrayList();
    if (split instanceof FileSplit) {
      pieces.add(split);
    } else if (split instanceof org.apache.hadoop.mapreduce.lib.input.FileSplit) {
      pieces.add(new FileSplit((org.apache.hadoop.mapreduce.lib.input.FileSplit) split));
    } else if (split instanceof CombineFileSplit) {
      CombineFileSplit files = (CombineFileSplit) split;
      for (int i = 0; i < files.getNumPaths(); i++) {
        pieces.add(new FileSplit(files.getPath(i), files.getOffset(i), files.getLength(i), new String[0]));
      }
    }
    return pieces;
  }

  /** The file by the name that the user knows, which for a pipe is not the file's own. */
  public static String nameOf(Object split, JobConf conf) {
    String name = conf.getRaw("sparkmr.name." + fileOf(split));
    return name == null ? fileOf(split) : name;
  }

  /** The split's start and length. */
  public static String rangeOf(Object split) throws Exception {
    return startOf(split) + " " + lengthOf(split);
  }

  public static long lengthOf(Object split) throws Exception {
    if (split instanceof InputSplit) return ((InputSplit) split).getLength();
    return ((org.apache.hadoop.mapreduce.InputSplit) split).getLength();
  }

  public static long startOf(Object split) {
    if (split instanceof FileSplit) return ((FileSplit) split).getStart();
    if (split instanceof org.apache.hadoop.mapreduce.lib.input.FileSplit) {
      return ((org.apache.hadoop.mapreduce.lib.input.FileSplit) split).getStart();
    }
    return 0;
  }

  public static String hostsOf(Object split) throws Exception {
    String[] hosts = split instanceof InputSplit
        ? ((InputSplit) split).getLocations()
        : ((org.apache.hadoop.mapreduce.InputSplit) split).getLocations();
    return hosts == null ? "" : org.apache.hadoop.util.StringUtils.join(",", hosts);
  }
}
