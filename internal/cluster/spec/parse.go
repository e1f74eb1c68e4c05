package spec

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"howdah.dev/howdah/internal/hostrange"
	"howdah.dev/howdah/internal/pack"
	"howdah.dev/howdah/internal/topology"
	"howdah.dev/howdah/internal/wire"
	"howdah.dev/howdah/internal/yamlfile"
)

// A cluster's name becomes the host part of hdfs:// URIs.
var clusterName = regexp.MustCompile(`^[a-z]([a-z0-9-]{0,38}[a-z0-9])?$`)

// File is a cluster file that has been read. It may hold mistakes, which the
// Document collects, so that later checks can add theirs and all are told at once.
type File struct {
	Cluster
	*yamlfile.Document
	// Members are the hosts, one by one, in the order of the file.
	Members []Host
	// Table holds the rows under racks.
	Table topology.Table

	lineOfRow func(key string) int
	fallback  string
	byName    map[string]int
	// labels holds every host's, as "key: value".
	labels map[string]bool
	// excused holds the names of hosts that the file lists with a wrong spelling.
	excused map[string]bool
	// lacksHosts means that some could not be read, so it is no surprise if one is not found.
	lacksHosts bool
}

// Host is one host of the cluster.
type Host struct {
	Name, Rack string
	// OwnRack means that its entry gives the rack, and not the file's table.
	OwnRack bool
	// Unplaced means that neither does, so that it is in the fallback rack.
	Unplaced bool
	Labels   map[string]string
	Disks    []Disk
	// At is where the file describes it.
	At yamlfile.Place
}

// Disk is a place for data on a host.
type Disk struct {
	Path string
	// Mount demands that it is a mount point.
	Mount bool
}

// Parse reads a cluster file. Its mistakes are in the result's Err.
func Parse(content []byte) *File {
	file := &File{byName: map[string]int{}, labels: map[string]bool{}, excused: map[string]bool{}}
	file.Document = yamlfile.Decode(content, &file.Cluster)
	if !file.Parsed() {
		return file
	}
	if file.namedHosts() > hostrange.MostInAll {
		file.At().Errorf("the file's ranges stand for more than %d names in all; choose hosts with * or by their labels", hostrange.MostInAll)
		file.Cluster, file.lacksHosts = Cluster{Name: file.Name}, true
		return file
	}
	if file.Name == "" {
		file.At("name").Errorf("the cluster needs a name")
	} else if !clusterName.MatchString(file.Name) {
		file.At("name").Errorf("%q cannot name a cluster: use up to 40 lower-case letters, digits and dashes, starting with a letter", file.Name)
	}
	// A cluster that only holds records can say `hosts: []`.
	if file.Hosts == nil || len(file.Hosts) == 0 && len(file.Services)+len(file.Claims) > 0 {
		file.At("hosts").Errorf("the cluster needs hosts, as in `hosts: [{name: m1, rack: /r1}]`")
		file.lacksHosts = true
	}
	// An absent key is more likely a cut-off file than a wish to remove every service.
	if file.Services == nil {
		file.At("services").Errorf("the cluster needs services, as in `services: {hdfs: {}}`; write `services: {}` for none")
	}
	for i, entry := range file.Hosts {
		file.addHosts(entry, file.At("hosts", i))
	}
	file.readRacks()
	file.checkDeclarations()
	return file
}

// namedHosts counts the names that the file would have made of its ranges.
func (f *File) namedHosts() (count int) {
	for _, entry := range f.Hosts {
		count += hostrange.Count(entry.Name)
	}
	for _, names := range f.Racks {
		count += hostrange.Count(names...)
	}
	for _, service := range f.Services {
		for _, component := range service.Components {
			count += hostrange.Count(component.Hosts...)
		}
		for _, group := range service.Groups {
			count += hostrange.Count(group.Hosts...)
		}
	}
	return count
}

func (f *File) addHosts(entry HostEntry, at yamlfile.Place) {
	host := Host{Labels: entry.Labels, Disks: disks(entry, at), At: at}
	if entry.Rack != "" {
		var err error
		if host.Rack, err = topology.ParseRack(entry.Rack); err != nil {
			at.At("rack").Errorf("%v", err)
		}
		host.OwnRack = err == nil
	}
	for key, value := range entry.Labels {
		f.labels[label(key, value)] = true
	}
	names, err := hostNames(entry.Name, hostrange.Most-len(f.Members))
	if err != nil {
		at.At("name").Errorf("%v", err)
		f.lacksHosts = true
	}
	var repeated []string
	for _, host.Name = range names {
		if _, listed := f.byName[host.Name]; listed {
			repeated = append(repeated, host.Name)
			continue
		}
		f.byName[host.Name] = len(f.Members)
		f.Members = append(f.Members, host)
	}
	if len(repeated) > 0 {
		first, _ := f.Host(repeated[0])
		at.At("name").Errorf("line %d already lists %s", first.At.Line(), SomeOf(repeated))
	}
}

func hostNames(written string, room int) ([]string, error) {
	if written == "" {
		return nil, errors.New("a host needs a name")
	}
	names, err := hostrange.Expand(canonical(written))
	switch {
	case err != nil:
		return nil, err
	case slices.ContainsFunc(names, func(name string) bool { return !wire.ValidHostName(name) }):
		return nil, fmt.Errorf("%q is not a host's name: use letters, digits, dots and dashes, and ranges such as [01-20]", written)
	case len(names) > room:
		return nil, fmt.Errorf("a cluster can have at most %d hosts", hostrange.Most)
	}
	return names, nil
}

// SomeOf lists the first few of a number of hosts, for a message.
func SomeOf(names []string) string {
	const mostNamed = 5
	if len(names) > mostNamed {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:mostNamed], ", "), len(names)-mostNamed)
	}
	return strings.Join(names, ", ")
}

// canonical spells a host's name as agents do.
func canonical(name string) string {
	return strings.TrimSuffix(strings.ToLower(strings.TrimSpace(name)), ".")
}

func disks(entry HostEntry, at yamlfile.Place) []Disk {
	var all []Disk
	add := func(key string, paths []string, mount bool) {
		for i, dir := range paths {
			disk := Disk{Path: path.Clean(dir), Mount: mount}
			if err := pack.CheckHostPath(dir); err != nil {
				at.At(key, i).Errorf("%v", err)
			} else if slices.ContainsFunc(all, func(other Disk) bool { return other.Path == disk.Path }) {
				at.At(key, i).Errorf("%s is listed twice for this host", disk.Path)
			} else {
				all = append(all, disk)
			}
		}
	}
	add("disks", entry.Disks, true)
	add("data_dirs", entry.DataDirs, false)
	return all
}

// Host returns a host of the cluster by its name.
func (f *File) Host(name string) (Host, bool) {
	index, found := f.byName[name]
	if !found {
		return Host{}, false
	}
	return f.Members[index], true
}
