package sparkmr;

import java.util.*;
import org.apache.hadoop.mapred.JobConf;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.broadcast.Broadcast;

/** Sends a JobConf to tasks as a plain map. Its own form is much slower, as it gzips every entry. */
public class Confs {
  public static Broadcast send(JavaSparkContext spark, JobConf conf) {
    HashMap properties = new HashMap();
    for (Iterator entries = conf.iterator(); entries.hasNext(); ) {
      Map.Entry entry = (Map.Entry) entries.next();
      properties.put(entry.getKey(), entry.getValue());
    }
    return spark.broadcast(properties);
  }

  public static JobConf receive(Broadcast properties) {
    JobConf conf = new JobConf(false);
    for (Object entry : ((Map) properties.value()).entrySet()) {
      conf.set((String) ((Map.Entry) entry).getKey(), (String) ((Map.Entry) entry).getValue());
    }
    return conf;
  }
}
