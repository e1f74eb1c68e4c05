import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;

import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

/**
 * An ordinary HDFS client. "write" keeps writing files and reading earlier ones, and prints "acknowledged
 * NAME SHA-256" once a file is closed. "verify FILE" reads back all that such output lists.
 */
public class Ledger {
  private static FileSystem hdfs;

  public static void main(String[] args) throws Exception {
    Configuration conf = new Configuration();
    // A call to a host that has just been cut off would otherwise take minutes to fail.
    conf.setInt("ipc.client.rpc-timeout.ms", 15_000);
    conf.setInt("dfs.client.socket-timeout", 10_000);
    hdfs = FileSystem.get(conf);
    if (args[0].equals("write")) {
      write();
    }
    int intact = 0;
    for (String line : Files.readAllLines(Paths.get(args[1]))) {
      intact += check(line.split(" ")) ? 1 : 0;
    }
    System.out.println("intact " + intact);
  }

  private static void write() throws Exception {
    Random random = new Random(1);
    List<String[]> acknowledged = new ArrayList<>();
    for (int number = 0; ; number++, Thread.sleep(500)) {
      byte[] content = new byte[1 + random.nextInt(100_000)];
      random.nextBytes(content);
      String[] entry = {"acknowledged", "/tmp/ledger/" + number, sum(content)};
      try (OutputStream out = hdfs.create(new Path(entry[1]))) {
        out.write(content);
      } catch (IOException refused) {
        System.out.println("refused " + entry[1] + " " + refused.toString().replace('\n', ' '));
        continue;
      }
      System.out.println(String.join(" ", entry));
      acknowledged.add(entry);
      check(acknowledged.get(random.nextInt(acknowledged.size())));
    }
  }

  private static boolean check(String[] entry) throws Exception {
    try (InputStream in = hdfs.open(new Path(entry[1]))) {
      if (sum(in.readAllBytes()).equals(entry[2])) {
        return true;
      }
      System.out.println("corrupt " + entry[1]);
    } catch (IOException unreadable) {
      System.out.println("unreadable " + entry[1] + " " + unreadable.toString().replace('\n', ' '));
    }
    return false;
  }

  private static String sum(byte[] content) throws Exception {
    return HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(content));
  }
}
