package testing;

import org.apache.hadoop.mapred.lib.MultipleTextOutputFormat;

/** Gives every task's file the same name. */
public class OneName extends MultipleTextOutputFormat {
  protected String generateLeafFileName(String name) {
    return "all";
  }
}
