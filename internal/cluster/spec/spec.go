// Package spec reads the cluster file, and checks all that can be checked from the
// file alone.
package spec

import (
	"regexp"

	"howdah.dev/howdah/internal/pack"
	"howdah.dev/howdah/internal/render"
)

// Cluster describes a cluster: its hosts, and the services that run on them.
type Cluster struct {
	// Name identifies the cluster, and is its HDFS nameservice.
	Name string `yaml:"name"`
	// Stack is the set of services to choose from: HOWDAH/1.0 unless given.
	Stack string `yaml:"stack,omitempty"`
	// Hosts lists the machines. An agent must have joined under each name.
	Hosts []HostEntry `yaml:"hosts"`
	// Racks lists names, IPs and subnets by rack, for clients and for hosts without a rack of their own. "*" stands for all others.
	Racks map[string][]string `yaml:"racks,omitempty" shape:"list what is in each rack, as in /r1: [w1, 10.0.1.0/24]"`
	// Services lists what to run, by name. An empty entry takes every default.
	Services map[string]Service `yaml:"services" shape:"write NAME: {} to take every default"`
	// Secrets names the values that config and records can use as {{secret.NAME}}.
	Secrets map[string]Secret `yaml:"secrets,omitempty" private:"true" shape:"a secret's value cannot stand here: write {generate: true}, {env: VARIABLE} or {file: PATH}"`
	// Records holds discovery records, by name, for services that Howdah does not manage.
	Records map[string]render.Record `yaml:"records,omitempty" shape:"a record is keys and their values"`
	// Claims asks, by name, for private parts of services, as in NAME: {znode: zookeeper}. Each has a record.
	Claims map[string]Claim `yaml:"claims,omitempty" shape:"give what is claimed and the record of its provider, as in NAME: {znode: zookeeper}"`
	// ListenerClasses adds to the built-in classes, or redefines them.
	ListenerClasses map[string]ListenerClass `yaml:"listenerClasses,omitempty"`
}

// Secret says where a value comes from. With none of its keys, `howdah secret set` must give one.
type Secret struct {
	// Generate makes a random value, once.
	Generate bool `yaml:"generate,omitempty"`
	// Env is a variable of the command that plans the file.
	Env string `yaml:"env,omitempty"`
	// File is a path on the machine that plans the file, relative to the cluster file.
	File string `yaml:"file,omitempty"`
}

// Claim has one key, which is what is claimed. Its value is the record of the provider.
type Claim map[string]string

// ListenerClass says how a service is reached.
type ListenerClass struct {
	// Address is which of each host's addresses is bound and published: internal (the default) or external.
	Address string `yaml:"address,omitempty"`
	// PreferredAddressType is Hostname, IP or HostnameConservative (the default), which is the form that the agent was given.
	PreferredAddressType string `yaml:"preferredAddressType,omitempty"`
	// Front is a fixed name or IP, such as a load balancer's, that is published instead of the hosts'.
	Front string `yaml:"front,omitempty"`
	// FrontPorts gives, by a port's name, its number at the front where that differs.
	FrontPorts map[string]int `yaml:"frontPorts,omitempty"`
}

// HostEntry describes one host, or a numbered range of hosts that are alike.
type HostEntry struct {
	// Name is the agent's name. It may hold ranges, as in "w[01-20]".
	Name string `yaml:"name"`
	// Rack is a path such as /r1 or /dc1/r1. All racks of a cluster have the same depth.
	Rack string `yaml:"rack,omitempty"`
	// Labels are what a component's "on" selects by.
	Labels map[string]string `yaml:"labels,omitempty"`
	// Disks lists mount points for data. Nothing starts while one of them is not mounted.
	Disks []string `yaml:"disks,omitempty"`
	// DataDirs lists existing directories for data that need not be mount points.
	DataDirs []string `yaml:"data_dirs,omitempty"`
}

// Service says how one service runs in the cluster.
type Service struct {
	// Pack, if given, must name the pack that provides the service on the cluster's stack.
	Pack string `yaml:"pack,omitempty"`
	// Software overrides the version of the program, or where it comes from.
	Software *Software `yaml:"software,omitempty"`
	// Uses names the discovery record for each kind of service that this one uses: NAME or CLUSTER/NAME.
	Uses map[string]string `yaml:"uses,omitempty"`
	// ListenerClass chooses the address that it binds and publishes: cluster-internal unless given.
	ListenerClass *string `yaml:"listenerClass,omitempty"`
	// Components says where each component runs.
	Components map[string]Component `yaml:"components,omitempty" shape:"give a component its count, hosts or on, as in NAME: {count: 3}"`
	// Config holds values by config type and key. They are used exactly as spelled.
	Config render.Config `yaml:"config,omitempty" shape:"each key goes below its config type"`
	// Groups override Config on some hosts. Later groups win.
	Groups []Group `yaml:"groups,omitempty"`
}

// Software chooses a version that the pack knows, or gives a source of its own.
type Software struct {
	// Version is one of the pack's or, with a source, any label.
	Version     string `yaml:"version,omitempty"`
	pack.Source `yaml:",inline"`
}

// Selector chooses among the cluster's hosts. An empty one chooses all.
type Selector struct {
	// Hosts lists names, which may hold ranges and the wildcards * and ?.
	Hosts []string `yaml:"hosts,omitempty"`
	// On lists labels that a host must all have.
	On map[string]string `yaml:"on,omitempty"`
}

// Component says where one component runs.
type Component struct {
	// Count is the number of instances. Howdah spreads them over racks, and keeps its choice.
	Count    *int `yaml:"count,omitempty"`
	Selector `yaml:",inline"`
}

// Group is config for some hosts.
type Group struct {
	// Name identifies the group within its service.
	Name     string `yaml:"name"`
	Selector `yaml:",inline"`
	// Config holds the values that differ on these hosts.
	Config render.Config `yaml:"config,omitempty" shape:"each key goes below its config type"`
}

// UnmarshalText lets a bare name stand for a host.
func (h *HostEntry) UnmarshalText(name []byte) error {
	h.Name = string(name)
	return nil
}

// ExplainUnknownKey answers a request for Kerberos.
func (Cluster) ExplainUnknownKey(key string) string { return explainSecurity(key) }

// ExplainUnknownKey answers a request for Kerberos.
func (Service) ExplainUnknownKey(key string) string { return explainSecurity(key) }

// ExplainUnknownKey answers a request for Kerberos.
func (HostEntry) ExplainUnknownKey(key string) string { return explainSecurity(key) }

// ExplainUnknownKey answers a request for Kerberos.
func (Component) ExplainUnknownKey(key string) string { return explainSecurity(key) }

// NoKerberos is the answer to any request for Kerberos.
const NoKerberos = "Howdah does not support Kerberos yet: Hadoop runs unauthenticated, and needs a trusted network"

var kerberos = regexp.MustCompile(`(?i)kerber|krb5|keytab|principal|spnego|^(kdc|realm|sasl|secure|security|auth|authentication)$`)

// MeansKerberos reports whether a name that is otherwise unknown asks for Kerberos.
func MeansKerberos(name string) bool { return kerberos.MatchString(name) }

func explainSecurity(key string) string {
	if MeansKerberos(key) {
		return NoKerberos
	}
	return ""
}
