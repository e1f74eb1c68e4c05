package script

import (
	"os"
	"slices"
	"strconv"
	"strings"

	"howdah.dev/howdah/internal/pack/metainfo"
)

// System is an OS family as Ambari names them, such as debian12.
type System struct {
	Family string
	Major  int
}

// families gives Ambari's family for the IDs of os-release that it has one for.
var families = map[string]string{
	"debian": "debian", "ubuntu": "ubuntu", "rhel": "redhat", "centos": "redhat", "fedora": "redhat",
	"amzn": "amazonlinux", "openeuler": "openeuler", "sles": "suse", "suse": "suse",
}

// kin gives the family whose packages have mostly the same names.
var kin = map[string]string{"debian": "ubuntu", "ubuntu": "debian", "amazonlinux": "redhat", "openeuler": "redhat"}

// ThisSystem describes the host. It has no family if Ambari would not know it.
func ThisSystem() System {
	release, err := os.ReadFile("/etc/os-release")
	if err != nil {
		release, _ = os.ReadFile("/usr/lib/os-release")
	}
	return systemOf(string(release))
}

func systemOf(release string) (system System) {
	fields := map[string]string{}
	for line := range strings.Lines(release) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		fields[name] = strings.ToLower(strings.Trim(value, `"'`))
	}
	major, _, _ := strings.Cut(fields["VERSION_ID"], ".")
	system.Major, _ = strconv.Atoi(major)
	for _, id := range strings.Fields(fields["ID"] + " " + fields["ID_LIKE"]) {
		if system.Family = families[id]; system.Family != "" {
			break
		}
	}
	return system
}

type listedPackage struct {
	Name string `json:"name"`
}

// packageList leaves out those with a condition, which names a function of Ambari's own.
func (s System) packageList(packages []metainfo.Package, stackVersion string) []listedPackage {
	separator := "_"
	if s.Family == "debian" || s.Family == "ubuntu" {
		separator = "-"
	}
	nearest, listed := s.nearest(packages), []listedPackage{}
	for _, p := range packages {
		named := strings.Split(strings.ToLower(p.Families), ",")
		one := listedPackage{strings.ReplaceAll(p.Name, "${stack_version}", strings.ReplaceAll(stackVersion, ".", separator))}
		if p.Condition == "" && (slices.Contains(named, "any") || slices.Contains(named, nearest)) && !slices.Contains(listed, one) {
			listed = append(listed, one)
		}
	}
	return listed
}

// nearest returns the listed family that suits the host best. An older pack names none of today's systems.
func (s System) nearest(packages []metainfo.Package) (best string) {
	const otherFamily = 1 << 16
	least := 2 * otherFamily
	for _, p := range packages {
		for named := range strings.SplitSeq(strings.ToLower(p.Families), ",") {
			family := strings.TrimRight(named, "0123456789")
			major, _ := strconv.Atoi(named[len(family):])
			distance := max(major-s.Major, s.Major-major)
			if family != s.Family {
				distance = otherFamily - major
			}
			if family != "" && (family == s.Family || family == kin[s.Family]) && distance < least {
				best, least = named, distance
			}
		}
	}
	return best
}
