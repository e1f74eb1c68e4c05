package dev.howdah.hadoop;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Collections;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;

import org.apache.hadoop.hdfs.protocol.DatanodeID;
import org.apache.hadoop.hdfs.server.blockmanagement.HostFileManager;

/**
 * Adds to dfs.hosts and dfs.hosts.exclude the file named by howdah.workers.file, each line of which
 * is a DataNode's address, with its port if others share that, and "leaving" or "resting".
 *
 * <p>It goes by the name that a DataNode reports. Hadoop's own lists go by the IP that its
 * connection comes from, which can be another on a host with several.
 */
public class WorkerStates extends HostFileManager {
  private volatile Map<String, String> states = Collections.emptyMap();

  @Override
  public void refresh() throws IOException {
    super.refresh();
    Map<String, String> read = new HashMap<>();
    for (String line : Files.readAllLines(Paths.get(getConf().get("howdah.workers.file")), StandardCharsets.UTF_8)) {
      String[] columns = line.trim().toLowerCase(Locale.ROOT).split("\\s+");
      if (columns.length == 2) {
        read.put(columns[0], columns[1]);
      }
    }
    states = read;
  }

  @Override
  public boolean isExcluded(DatanodeID node) {
    return is("leaving", node) || super.isExcluded(node);
  }

  /** Maintenance lasts until an operator ends it. */
  @Override
  public long getMaintenanceExpirationTimeInMS(DatanodeID node) {
    return is("resting", node) ? Long.MAX_VALUE : 0;
  }

  private boolean is(String state, DatanodeID node) {
    String name = node.getHostName().toLowerCase(Locale.ROOT);
    return state.equals(states.get(name)) || state.equals(states.get(name + ":" + node.getXferPort()));
  }
}
