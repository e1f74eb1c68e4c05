package dev.howdah.hadoop;

import java.util.List;

import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.net.CachedDNSToSwitchMapping;

/**
 * RackMapping for the ResourceManager and for jobs. YARN puts a cache that never expires in front
 * of any mapping that is not a CachedDNSToSwitchMapping, so this class is one, and skips the cache.
 */
public class YarnRackMapping extends CachedDNSToSwitchMapping {
  public YarnRackMapping() {
    super(new RackMapping());
  }

  @Override
  public void setConf(Configuration conf) {
    super.setConf(conf);
    ((RackMapping) rawMapping).setConf(conf);
  }

  @Override
  public List<String> resolve(List<String> names) {
    return rawMapping.resolve(names);
  }
}
