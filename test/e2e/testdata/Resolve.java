import java.util.Arrays;

import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.util.RackResolver;

/** Prints racks as a ResourceManager would find them. It takes a mapping's class, one key and its value, and names. */
public class Resolve {
  public static void main(String[] args) {
    Configuration conf = new Configuration();
    conf.set("net.topology.node.switch.mapping.impl", args[0]);
    conf.set(args[1], args[2]);
    RackResolver.resolve(conf, Arrays.asList(args).subList(3, args.length)).forEach(node -> System.out.println(node.getNetworkLocation()));
  }
}
