package blueprint

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"howdah.dev/howdah/internal/pack"
)

// dataSetting lists a component's data directories.
type dataSetting struct {
	setting
	service   *pack.Service
	component string
}

// decoration is a storage type and a scheme, as in [SSD]file:///data/1.
var decoration = regexp.MustCompile(`^(\[\w+\])?(file:(//)?)?`)

// storageType finds one that makes a directory other than an ordinary disk to HDFS.
var storageType = regexp.MustCompile(`(?i)\[(SSD|ARCHIVE|NVDIMM|RAM_DISK|PROVIDED)\]`)

// isVolatile reports whether a directory is one where no lasting replica may lie.
func isVolatile(written string) bool {
	kind := strings.ToUpper(storageType.FindString(written))
	return kind == "[RAM_DISK]" || kind == "[PROVIDED]"
}

// disks returns what the directories lie on. The root file system is none, since the agent's directory will do for it.
func (d dataSetting) disks() (disks []string) {
	var whole []string
	for written := range strings.SplitSeq(d.value, ",") {
		if dir := decoration.ReplaceAllString(strings.TrimSpace(written), ""); dir != "" && !isVolatile(written) {
			whole, disks = append(whole, path.Clean(dir)), append(disks, d.diskOf(path.Clean(dir)))
		}
	}
	switch {
	case slices.Equal(disks, []string{"/"}):
		return nil
	case slices.Contains(disks, "/") || len(slices.Compact(slices.Sorted(slices.Values(disks)))) < len(disks):
		return whole // each may be a mount point itself
	}
	return disks
}

// diskOf cuts off the product's own part, as hadoop/hdfs/data of /grid/0/hadoop/hdfs/data.
func (d dataSetting) diskOf(dir string) string {
	prefix, _, _ := strings.Cut(d.key, ".")
	own := func(part string) bool {
		return slices.Contains([]string{d.service.Software.Name, d.service.Name, d.component, prefix}, strings.ToLower(part))
	}
	parts := strings.Split(dir, "/")
	end := len(parts)
	for end > 0 && !own(parts[end-1]) {
		end--
	}
	if end == 0 {
		return dir
	}
	for end > 0 && own(parts[end-1]) {
		end--
	}
	return cmp.Or(strings.Join(parts[:end], "/"), "/")
}

// weight is greater for data that has more need of the host's disks.
func (d dataSetting) weight() int {
	switch data := d.service.Components[d.component].Data; {
	case data.Scratch:
		return 0
	case !data.EveryDisk:
		return 1
	}
	return 2 + len(d.disks())
}

// disksOf takes a group's disks from one setting, because all components of a host share them.
func (c *converter) disksOf(group *hostGroup) (disks []string) {
	var used []dataSetting
	for _, d := range slices.Concat(c.directories[group.name], c.directories[""]) {
		if group.runs(d.service, d.component) && !slices.ContainsFunc(used, func(other dataSetting) bool { return other.name() == d.name() }) {
			used = append(used, d)
		}
	}
	if len(used) == 0 {
		return nil
	}
	chosen := slices.MaxFunc(used, func(a, b dataSetting) int { return a.weight() - b.weight() })
	why := "on the hosts of " + group.name + ", data lies in the agent's directory; give them disks if it should not"
	if disks = chosen.disks(); len(disks) > 0 {
		why = "on the hosts of " + group.name + ", data lies in howdah/ below " + strings.Join(disks, ", ") + ", which must exist; no data that is there is taken over"
	}
	for _, disk := range disks {
		if err := pack.CheckHostPath(disk); err != nil {
			c.mistake(chosen.source+": "+chosen.name(), "%v", err)
		}
	}
	for _, d := range used {
		if c.omit(d.name(), why); storageType.MatchString(d.value) {
			c.omit("the storage types in "+d.name(), "to HDFS every directory is a DISK, so those of RAM_DISK and PROVIDED are left out")
		}
	}
	return disks
}
