package dev.howdah.spark;

import java.io.BufferedReader;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.io.Reader;
import java.io.StringReader;
import java.nio.charset.StandardCharsets;
import java.util.Iterator;
import java.util.StringJoiner;

import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/**
 * Runs SQL statements, and prints their rows with tabs between the values. Spark's own shell is
 * part of its Thrift server, which needs Hive.
 *
 * <p>The first argument says whether to print the names of columns. Then comes "-e STATEMENTS",
 * "-f FILE", or nothing for standard input. The first failure ends it, except at a terminal.
 */
public final class SqlShell {
  private SqlShell() {}

  public static void main(String[] args) throws IOException {
    boolean header = Boolean.parseBoolean(args[0]);
    boolean interactive = args.length == 1 && System.console() != null;
    BufferedReader input = new BufferedReader(open(args));
    if (!interactive) {
      skip(input, '\uFEFF'); // some editors start a file with it
    }
    PrintStream out = new PrintStream(System.out, false, "UTF-8");

    SparkSession spark = SparkSession.builder().getOrCreate();
    boolean failed = false;
    while (!failed) {
      if (interactive) {
        System.err.print("spark-sql> ");
      }
      String statement = nextStatement(input);
      if (statement == null) {
        break;
      }
      try {
        print(spark.sql(statement), header, out);
      } catch (Exception e) {
        System.err.println("Error: " + (e.getMessage() == null ? e : e.getMessage().trim()));
        failed = !interactive;
      }
    }
    spark.stop();
    System.exit(failed ? 1 : 0);
  }

  private static Reader open(String[] args) throws IOException {
    if (args.length > 1 && args[1].equals("-e")) {
      return new StringReader(args[2]);
    }
    InputStream bytes = args.length > 1 ? new FileInputStream(args[2]) : System.in;
    return new InputStreamReader(bytes, StandardCharsets.UTF_8);
  }

  private static void print(Dataset<Row> result, boolean header, PrintStream out) throws IOException {
    String[] names = result.columns();
    if (names.length == 0) {
      return; // a command has run by now
    }
    // Spark spells the values, and it needs columns with different names for that.
    String[] numbered = new String[names.length];
    String[] asText = new String[names.length];
    for (int i = 0; i < names.length; i++) {
      numbered[i] = "c" + i;
      asText[i] = "CAST(c" + i + " AS STRING)";
    }
    Iterator<Row> rows = result.toDF(numbered).selectExpr(asText).toLocalIterator();
    if (header) {
      out.println(String.join("\t", names));
    }
    while (rows.hasNext()) {
      Row row = rows.next();
      StringJoiner line = new StringJoiner("\t");
      for (int i = 0; i < names.length; i++) {
        line.add(row.isNullAt(i) ? "NULL" : row.getString(i));
      }
      out.println(line);
      if (out.checkError()) {
        throw new IOException("cannot write the result");
      }
    }
  }

  /** Reads up to a semicolon outside quotes and comments. It returns null if no statement is left. */
  static String nextStatement(BufferedReader input) throws IOException {
    StringBuilder text = new StringBuilder();
    boolean blank = true;
    for (int c; (c = input.read()) >= 0; ) {
      if (c == ';') {
        if (!blank) {
          break;
        }
        text.setLength(0);
      } else if (c == '-' && skip(input, '-')) {
        input.readLine();
        text.append('\n');
      } else if (c == '/' && skip(input, '*')) {
        // It may be a hint, so it stays. Spark reports one that never ends.
        blank &= copyComment(input, text.append("/*"));
      } else {
        text.append((char) c);
        blank &= Character.isWhitespace(c);
        if (c == '\'' || c == '"' || c == '`') {
          copyQuoted(input, text, c, c != '`' && !opensRawString(text));
        }
      }
    }
    return blank ? null : text.toString().trim();
  }

  private static boolean opensRawString(StringBuilder text) {
    int prefix = text.length() - 2;
    return prefix >= 0 && Character.toLowerCase(text.charAt(prefix)) == 'r'
        && (prefix == 0 || !Character.isJavaIdentifierPart(text.charAt(prefix - 1)));
  }

  private static void copyQuoted(BufferedReader input, StringBuilder text, int quote, boolean escapes) throws IOException {
    boolean escaped = false;
    for (int c; (c = input.read()) >= 0; ) {
      text.append((char) c);
      if (c == quote && !escaped) {
        return;
      }
      escaped = escapes && !escaped && c == '\\';
    }
  }

  /** Comments nest. It reports whether this one ends. */
  private static boolean copyComment(BufferedReader input, StringBuilder text) throws IOException {
    for (int c; (c = input.read()) >= 0; ) {
      text.append((char) c);
      if (c == '*' && skip(input, '/')) {
        text.append('/');
        return true;
      } else if (c == '/' && skip(input, '*')) {
        copyComment(input, text.append('*'));
      }
    }
    return false;
  }

  /** Reads the next character only if it is the given one. */
  private static boolean skip(BufferedReader input, char wanted) throws IOException {
    input.mark(1);
    if (input.read() == wanted) {
      return true;
    }
    input.reset();
    return false;
  }
}
