package metainfo

import "strings"

// The lists of clusterHostInfo that describe every host, in the same order.
const (
	AllHosts = "all_hosts"
	AllRacks = "all_racks"
	AllIPs   = "all_ipv4_ips"
)

// formerHostKeys are the names that Ambari gave to some lists before 2.7, and that packs of that time read.
var formerHostKeys = map[string]string{
	"ZOOKEEPER_SERVER": "zookeeper_hosts", "NAMENODE": "namenode_host", "DATANODE": "slave_hosts",
	"RESOURCEMANAGER": "rm_host", "NODEMANAGER": "nm_hosts", "HISTORYSERVER": "hs_host",
}

// HostsKey returns the key of clusterHostInfo that lists a component's hosts.
func HostsKey(role string) string { return strings.ToLower(role) + "_hosts" }

// HostsKeys returns HostsKey, and the former name if there is one.
func HostsKeys(role string) []string {
	if former, has := formerHostKeys[strings.ToUpper(role)]; has {
		return []string{HostsKey(role), former}
	}
	return []string{HostsKey(role)}
}

// RoleOf returns the component whose hosts a key of clusterHostInfo lists under its present name.
func RoleOf(key string) (role string, lists bool) {
	for _, former := range formerHostKeys {
		if key == former {
			return "", false
		}
	}
	role, lists = strings.CutSuffix(key, "_hosts")
	return strings.ToUpper(role), lists && key != AllHosts
}
