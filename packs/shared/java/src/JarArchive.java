package dev.howdah.spark;

import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.UUID;
import java.util.zip.Deflater;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;

import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileContext;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Options;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;

/**
 * Puts a directory's jars into HDFS as one zip file, for spark.yarn.archive. Its arguments are the
 * directory and the file.
 *
 * <p>A file that has these jars is left alone, because YARN fails the new containers of a running
 * job once its archive has another time.
 */
public final class JarArchive {
  private static final String CONTENTS = "user.howdah.jars";

  private JarArchive() {}

  public static void main(String[] args) throws IOException {
    File[] jars = new File(args[0]).listFiles((dir, name) -> name.endsWith(".jar"));
    if (jars == null) {
      throw new IOException("cannot list " + args[0]);
    }
    Arrays.sort(jars);
    byte[] contents = fingerprint(jars);

    Configuration conf = new Configuration();
    Path archive = new Path(args[1]);
    FileSystem hdfs = archive.getFileSystem(conf);
    archive = hdfs.makeQualified(archive);
    if (hdfs.exists(archive) && Arrays.equals(contents, hdfs.getXAttrs(archive).get(CONTENTS))) {
      System.out.println(archive + " is up to date");
      return;
    }

    Path partial = archive.suffix(".partial");
    try (ZipOutputStream zip = new ZipOutputStream(hdfs.create(partial, true))) {
      zip.setLevel(Deflater.NO_COMPRESSION);
      for (File jar : jars) {
        zip.putNextEntry(new ZipEntry(jar.getName()));
        Files.copy(jar.toPath(), zip);
      }
    }
    // A NodeManager keeps one copy for all users of what everyone can read.
    hdfs.setPermission(partial, new FsPermission("644"));
    hdfs.setXAttr(partial, CONTENTS, contents);
    FileContext.getFileContext(hdfs.getUri(), conf).rename(partial, archive, Options.Rename.OVERWRITE);
    System.out.println("put " + jars.length + " jars into " + archive);
  }

  private static byte[] fingerprint(File[] jars) {
    StringBuilder list = new StringBuilder();
    for (File jar : jars) {
      list.append(jar.getName()).append(' ').append(jar.length()).append('\n');
    }
    return UUID.nameUUIDFromBytes(list.toString().getBytes(StandardCharsets.UTF_8)).toString().getBytes(StandardCharsets.UTF_8);
  }
}
