package hadoop

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net"
	"net/url"
	"slices"
	"strings"

	"howdah.dev/howdah/internal/capability"
	"howdah.dev/howdah/internal/survey"
	"howdah.dev/howdah/internal/topology"
)

// Addresses are those of the web pages of a cluster that Howdah does not manage: URLs, or host:port for HTTP.
type Addresses struct {
	NameNodes, ResourceManagers []string
}

// Foreign is such a cluster, as its masters describe it. It is only ever read.
type Foreign struct {
	site     survey.Site
	user     string
	declared topology.Table
	// hosts finds a host by any of its names and IPs.
	hosts  map[string]string
	scenes map[string]*capability.Scene
}

// Discover asks the masters who belongs to the cluster. Without a declared table, hosts are where the active NameNode has them.
func Discover(ctx context.Context, addresses Addresses, user string, declared topology.Table) (*Foreign, error) {
	f := &Foreign{site: survey.Site{Racks: map[string]string{}, Unplaced: map[string]bool{}}, user: user, declared: declared, hosts: map[string]string{}, scenes: map[string]*capability.Scene{}}
	if len(addresses.NameNodes) > 0 {
		if err := f.discoverHDFS(ctx, addresses.NameNodes); err != nil {
			return nil, err
		}
	}
	if len(addresses.ResourceManagers) > 0 {
		if err := f.discoverYARN(ctx, addresses.ResourceManagers); err != nil {
			return nil, err
		}
	}
	return f, nil
}

// Site returns what was discovered.
func (f *Foreign) Site() survey.Site { return f.site }

// Host returns the cluster's name for a host, and its rack if that is known.
func (f *Foreign) Host(ctx context.Context, name string) (host, rack string) {
	host = hostCalled(ctx, f.hosts, topology.Spell(name))
	if rack = f.site.Racks[host]; rack == "" && f.declared != nil {
		ips, _ := net.DefaultResolver.LookupHost(ctx, host) // it may be listed by its name
		rack = f.declared[f.declared.Match(append([]string{host}, ips...)...)]
	}
	return host, rack
}

func (f *Foreign) addWorker(scene *capability.Scene, group *survey.Group, member capability.Member, seenIn string, names ...string) {
	if rack := seenIn; f.site.Racks[member.Host] == "" {
		if f.declared != nil {
			row := f.declared.Match(names...)
			rack, f.site.Unplaced[member.Host] = cmp.Or(f.declared[row], seenIn), row == ""
		}
		f.site.Racks[member.Host] = rack
	}
	for _, name := range names {
		f.hosts[name] = member.Host
	}
	member.Component, member.Rack = scene.Component, f.site.Racks[member.Host]
	scene.Members, group.Hosts = append(scene.Members, member), append(group.Hosts, member.Host)
	if !member.Healthy {
		group.Down = append(group.Down, member.Host)
	}
}

// addMasters takes endpoints with or without a scheme, and returns them as members with that port http.
func (f *Foreign) addMasters(ctx context.Context, service, component, kind string, endpoints []string) (members []capability.Member) {
	group := survey.Group{Service: service, Component: component, Kind: kind}
	for _, endpoint := range endpoints {
		name := endpoint
		if parsed, err := url.Parse(origin(endpoint)); err == nil {
			name = parsed.Hostname()
		}
		host, rack := f.Host(ctx, name)
		f.site.Racks[host], group.Hosts = rack, append(group.Hosts, host)
		members = append(members, capability.Member{Component: component, Host: host, Healthy: true, Ports: map[string]string{"http": endpoint}})
	}
	if len(endpoints) > 0 {
		f.site.Groups = append(f.site.Groups, group)
	}
	return members
}

func (f *Foreign) discoverHDFS(ctx context.Context, addresses []string) error {
	nameNode, err := activeNameNode(ctx, addresses, f.user)
	if err != nil {
		return err
	}
	live, err := nameNode.dataNodes(ctx, "LiveNodes")
	if err != nil {
		return err
	}
	scene, group := &capability.Scene{Component: "datanode"}, survey.Group{Service: "hdfs", Component: "datanode", Kind: survey.Workers}
	for _, name := range slices.Sorted(maps.Keys(live)) {
		ip, _, _ := net.SplitHostPort(live[name].XferAddr)
		f.addWorker(scene, &group, capability.Member{Host: name, Address: name, Healthy: live[name].LastContact <= silence}, live[name].Location, name, ip)
	}
	f.site.Groups, f.scenes["hdfs"] = append(f.site.Groups, group), scene
	scene.Members = append(scene.Members, f.addMasters(ctx, "hdfs", "namenode", survey.Standbys, addresses)...)

	journals, err := setting(ctx, nameNode.Address, "dfs.namenode.shared.edits.dir")
	if err != nil {
		return err
	}
	if list, quorum := strings.CutPrefix(journals, "qjournal://"); quorum {
		f.addMasters(ctx, "hdfs", "journalnode", survey.Quorum, endpointsIn(list))
	}
	return f.discoverZooKeeper(ctx, nameNode.Address, "ha.zookeeper.quorum")
}

// endpointsIn takes a list that may end with a path, as in "a:1;b:1/ns".
func endpointsIn(list string) []string {
	list, _, _ = strings.Cut(list, "/")
	return strings.FieldsFunc(list, func(c rune) bool { return c == ',' || c == ';' || c == ' ' })
}

func (f *Foreign) discoverZooKeeper(ctx context.Context, master, key string) error {
	if slices.ContainsFunc(f.site.Groups, func(group survey.Group) bool { return group.Service == "zookeeper" }) {
		return nil
	}
	servers, err := setting(ctx, master, key)
	f.addMasters(ctx, "zookeeper", "server", survey.Quorum, endpointsIn(servers))
	return err
}

func (f *Foreign) discoverYARN(ctx context.Context, addresses []string) error {
	manager, err := activeResourceManager(ctx, addresses)
	if err != nil {
		return err
	}
	nodes, err := manager.nodeManagers(ctx)
	if err != nil {
		return err
	}
	slices.SortFunc(nodes, func(a, b nodeManager) int { return cmp.Compare(a.ID, b.ID) })
	scene, group := &capability.Scene{Component: "nodemanager"}, survey.Group{Service: "yarn", Component: "nodemanager", Kind: survey.Workers}
	for _, node := range nodes {
		if !node.connected() {
			continue
		}
		host, rack := f.Host(ctx, node.name())
		if rack != "" {
			f.site.Racks[host] = rack
		}
		f.addWorker(scene, &group, capability.Member{Host: host, Address: node.name(), Healthy: node.State == "RUNNING"}, node.Rack, node.name())
	}
	f.site.Groups, f.scenes["yarn"] = append(f.site.Groups, group), scene
	scene.Members = append(scene.Members, f.addMasters(ctx, "yarn", "resourcemanager", survey.Standbys, addresses)...)
	return f.discoverZooKeeper(ctx, manager.Address, "hadoop.zk.address")
}

// Ask returns a report for each service.
func (f *Foreign) Ask(ctx context.Context, question survey.Question) (reports []survey.Report) {
	for _, service := range slices.Sorted(maps.Keys(f.scenes)) {
		call := capability.Call{With: map[string]string{"user": f.user}, Scene: *f.scenes[service], Report: func(string, int64, int64) {}}
		call.Question = question
		var report survey.Report
		if answer, err := Capabilities[service+".survey"](ctx, call); err != nil {
			report.Error = fmt.Sprint(err)
		} else {
			report = *answer.Survey
		}
		report.Service, report.Component = service, call.Component
		reports = append(reports, report)
	}
	return reports
}
