package dev.howdah.hadoop;

import java.io.File;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.file.Files;
import java.util.Arrays;

import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hdfs.DFSUtil;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.NameNodeProxies;
import org.apache.hadoop.hdfs.qjournal.client.IPCLoggerChannel;
import org.apache.hadoop.hdfs.qjournal.client.QuorumJournalManager;
import org.apache.hadoop.hdfs.server.common.Util;
import org.apache.hadoop.hdfs.server.protocol.NamenodeProtocol;
import org.apache.hadoop.hdfs.server.protocol.NamespaceInfo;
import org.apache.hadoop.security.UserGroupInformation;

/** Does for JournalNodes what Hadoop has no command for. It is run as "rejoin HOST:PORT DATA-DIR" or "require-empty". */
public final class Journals {
  private static final String IN_PROGRESS = "edits_inprogress_";

  private Journals() {}

  public static void main(String[] args) throws Exception {
    Configuration conf = new HdfsConfiguration();
    conf.setInt("ipc.client.connect.max.retries", 0);
    conf.setInt("ipc.client.connect.max.retries.on.timeouts", 0);
    conf.setInt("ipc.client.connect.timeout", 5_000);
    URI shared = URI.create(conf.get("dfs.namenode.shared.edits.dir"));
    if (args[0].equals("rejoin")) {
      rejoin(conf, URI.create("qjournal://" + args[1] + shared.getPath()), new File(args[2] + shared.getPath(), "current"));
    } else {
      requireEmpty(conf, shared);
    }
    System.exit(0); // Hadoop's clients leave threads behind
  }

  /**
   * A JournalNode that has started gets no edits until the next segment, so the NameNode would die
   * with one more. This begins a segment, and first formats a journal that is new.
   */
  private static void rejoin(Configuration conf, URI own, File segments) throws Exception {
    String nameservice = own.getPath().substring(1);
    for (InetSocketAddress address : DFSUtil.getNNServiceRpcAddresses(conf).get(nameservice).values()) {
      NamenodeProtocol nameNode = NameNodeProxies.createNonHAProxy(
          conf, address, NamenodeProtocol.class, UserGroupInformation.getCurrentUser(), false).getProxy();
      long begun;
      try {
        // Only the active can, and only if a majority has every edit without this journal.
        begun = nameNode.rollEditLog().getCurSegmentTxId();
      } catch (IOException notActive) {
        continue;
      }
      NamespaceInfo namespace = nameNode.versionRequest();
      try (QuorumJournalManager journal = new QuorumJournalManager(conf, own, namespace)) {
        if (!journal.hasSomeData()) {
          journal.format(namespace, false);
          nameNode.rollEditLog();
        }
      }
      setAsideOrphans(segments, begun);
      return;
    }
  }

  /**
   * The segment that a JournalNode was writing when it stopped is never finished. It spoils the list
   * of segments and hides the whole copy, until Hadoop marks it in this way at the next checkpoint.
   */
  private static void setAsideOrphans(File segments, long begun) throws Exception {
    for (int tries = 0; tries < 100; tries++, Thread.sleep(100)) {
      String[] open = segments.list((dir, name) -> name.matches(IN_PROGRESS + "[0-9]+"));
      if (open == null || open.length == 0) {
        return;
      }
      Arrays.sort(open);
      // Until it has begun the new segment, it may be about to finish the one before.
      if (Long.parseLong(open[open.length - 1].substring(IN_PROGRESS.length())) >= begun) {
        for (String name : Arrays.copyOf(open, open.length - 1)) {
          if (Long.parseLong(name.substring(IN_PROGRESS.length())) < begun) {
            Files.move(new File(segments, name).toPath(), new File(segments, name + ".stale").toPath());
          }
        }
        return;
      }
    }
  }

  /** Exits with 1 if formatting the JournalNodes would destroy edits. */
  private static void requireEmpty(Configuration conf, URI shared) throws Exception {
    for (InetSocketAddress address : Util.getAddressesList(shared, conf)) {
      IPCLoggerChannel journal = new IPCLoggerChannel(conf, new NamespaceInfo(), shared.getPath().substring(1), address);
      if (journal.isFormatted().get() && !journal.getEditLogManifest(1, true).get().getLogs().isEmpty()) {
        System.err.println("error: the JournalNode at " + address + " holds edits from an earlier time. If they are of"
            + " no use, stop HDFS and move each JournalNode's data directory away, or remove and purge the JournalNodes.");
        System.exit(1);
      }
    }
  }
}
