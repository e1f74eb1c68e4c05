package dev.howdah.hadoop;

import java.io.IOException;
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

import org.apache.hadoop.net.AbstractDNSToSwitchMapping;
import org.apache.hadoop.net.NetworkTopology;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Answers rack lookups from the file named by howdah.racks.file, and reads it again when it
 * changes. Each line is a host name or IP and its rack; the name "*" gives the rack of all others.
 *
 * <p>This is the form for the NameNode, which then asks by the name that a DataNode reports and not
 * by its IP. A lookup never touches the network, because the NameNode may hold its write lock.
 */
public class RackMapping extends AbstractDNSToSwitchMapping {
  private static final Logger LOG = LoggerFactory.getLogger(RackMapping.class);
  private static final String FILE_KEY = "howdah.racks.file";

  private Map<String, String> racks = Collections.emptyMap();
  private List<Object> versionRead;
  private String lastComplaint;

  @Override
  public synchronized List<String> resolve(List<String> names) {
    refresh();
    String fallback = racks.getOrDefault("*", NetworkTopology.DEFAULT_RACK);
    List<String> answers = new ArrayList<>(names.size());
    for (String name : names) {
      answers.add(name == null ? fallback : racks.getOrDefault(normalise(name), fallback));
    }
    return answers;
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
      parsed.put(normalise(columns[0]), columns[1]);
    }
    if (parsed.isEmpty()) {
      throw new IOException(file + " has no rows");
    }
    return parsed;
  }

  private static String normalise(String name) {
    String lower = name.toLowerCase(Locale.ROOT);
    return lower.endsWith(".") ? lower.substring(0, lower.length() - 1) : lower;
  }
}
