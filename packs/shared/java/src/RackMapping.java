package dev.howdah.hadoop;

import java.io.IOException;
import java.math.BigInteger;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;

import org.apache.hadoop.net.AbstractDNSToSwitchMapping;
import org.apache.hadoop.net.NetworkTopology;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Answers rack lookups from the file named by howdah.racks.file, and reads it again when it
 * changes. Each line is a host name, an IP or a subnet, and its rack. The longest subnet wins, and
 * the name "*" gives the rack of all others.
 *
 * <p>This is the form for the NameNode, which then asks by the name that a DataNode reports and not
 * by its IP. A lookup never touches the network, because the NameNode may hold its write lock.
 */
public class RackMapping extends AbstractDNSToSwitchMapping {
  private static final Logger LOG = LoggerFactory.getLogger(RackMapping.class);
  private static final String FILE_KEY = "howdah.racks.file";
  private static final String OCTET = "(25[0-5]|2[0-4]\\d|1\\d\\d|[1-9]?\\d)";
  private static final Pattern IPV4 = Pattern.compile("(" + OCTET + "\\.){3}" + OCTET);
  private static final Pattern IPV6 = Pattern.compile("[0-9a-f]*:[0-9a-f]*:[0-9a-f:.]*");

  /** Keys are as normalise and subnet write them. */
  private Map<String, String> racks = Collections.emptyMap();
  private List<Object> versionRead;
  private String lastComplaint;

  @Override
  public synchronized List<String> resolve(List<String> names) {
    refresh();
    String fallback = racks.getOrDefault("*", NetworkTopology.DEFAULT_RACK);
    List<String> answers = new ArrayList<>(names.size());
    for (String name : names) {
      String rack = name == null ? null : find(normalise(name));
      answers.add(rack == null ? fallback : rack);
    }
    return answers;
  }

  private String find(String name) {
    byte[] address = address(name);
    if (address == null) {
      return racks.get(name);
    }
    String rack = null;
    for (int bits = 8 * address.length; rack == null && bits >= 0; bits--) {
      rack = racks.get(subnet(address, bits));
    }
    return rack;
  }

  @Override
  public void reloadCachedMappings() {}

  @Override
  public void reloadCachedMappings(List<String> names) {}

  /** Keeps the last good copy if the file is missing or damaged. */
  private void refresh() {
    try {
      String location = getConf().get(FILE_KEY);
      if (location == null) {
        throw new IOException(FILE_KEY + " is not set");
      }
      Path file = Paths.get(location);
      BasicFileAttributes seen = Files.readAttributes(file, BasicFileAttributes.class);
      List<Object> version = Arrays.asList(seen.fileKey(), seen.lastModifiedTime(), seen.size());
      if (!version.equals(versionRead)) {
        racks = parse(file);
        versionRead = version;
        lastComplaint = null;
      }
    } catch (IOException | RuntimeException problem) {
      if (!problem.toString().equals(lastComplaint)) {
        lastComplaint = problem.toString();
        LOG.warn("Cannot read the rack file, so the last good copy stays in use: {}", lastComplaint);
      }
    }
  }

  private static Map<String, String> parse(Path file) throws IOException {
    Map<String, String> parsed = new HashMap<>();
    int number = 0;
    for (String line : Files.readAllLines(file, StandardCharsets.UTF_8)) {
      number++;
      String row = line.trim();
      if (row.isEmpty() || row.startsWith("#")) {
        continue;
      }
      String[] columns = row.split("\\s+");
      if (columns.length != 2 || !columns[1].startsWith("/")) {
        throw new IOException(file + ":" + number + ": expected a host and a rack such as /r1");
      }
      parsed.put(key(normalise(columns[0])), columns[1]);
    }
    if (parsed.isEmpty()) {
      throw new IOException(file + " has no rows");
    }
    return parsed;
  }

  /** An IP is kept as a subnet of one, so that its spelling does not matter. */
  private static String key(String written) throws IOException {
    String[] parts = written.split("/", 2);
    byte[] address = address(parts[0]);
    if (address == null && parts.length == 1) {
      return written;
    }
    int width = address == null ? -1 : 8 * address.length;
    int bits = parts.length == 1 ? width : Integer.parseInt(parts[1]);
    if (bits < 0 || bits > width) {
      throw new IOException(written + " is not a subnet");
    }
    return subnet(address, bits);
  }

  private static String subnet(byte[] address, int bits) {
    return address.length + "/" + bits + "/" + new BigInteger(1, address).shiftRight(8 * address.length - bits).toString(16);
  }

  /** Returns null for all but an IP. Java looks up no name for these patterns, or within brackets. */
  private static byte[] address(String name) {
    String bare = name.indexOf(':') < 0 ? name : name.replaceAll("^\\[|\\]$|%.*", "");
    try {
      if (IPV4.matcher(bare).matches()) {
        return InetAddress.getByName(bare).getAddress();
      }
      return IPV6.matcher(bare).matches() ? InetAddress.getByName("[" + bare + "]").getAddress() : null;
    } catch (UnknownHostException malformed) {
      return null;
    }
  }

  private static String normalise(String name) {
    String lower = name.toLowerCase(Locale.ROOT);
    return lower.endsWith(".") ? lower.substring(0, lower.length() - 1) : lower;
  }
}
