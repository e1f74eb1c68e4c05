package doctor

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"howdah.dev/howdah/internal/agent/datadir"
	"howdah.dev/howdah/internal/render"
)

// fullPercent is where a NodeManager gives a disk up.
const fullPercent = 90

func (h *Host) checkDisks() (findings []Finding) {
	dirs := []render.DataDir{{Path: h.options.DataDir}}
	for _, disk := range h.options.Disks {
		dirs = append(dirs, render.DataDir{Path: absolute(disk), Disk: absolute(disk)})
	}
	for _, saved := range h.state.Instances {
		dirs = append(dirs, saved.Summary().Data...)
	}
	if _, err := os.Stat(h.options.ServerDataDir); err == nil {
		dirs = append(dirs, render.DataDir{Path: h.options.ServerDataDir})
	}

	measured := map[uint64]bool{}
	for _, dir := range dirs {
		failure := datadir.CheckDisk(dir)
		// What another user may write says nothing of the agent.
		if failure == nil && (os.Geteuid() == 0 || dir.Disk != "" && h.unread == nil) {
			failure = datadir.CheckCreatable(dir)
		}
		if failure != nil {
			if finding := asFinding(failure); !slices.Contains(findings, finding) {
				findings = append(findings, finding)
			}
			continue
		}
		usage, err := measureNearest(dir.Path)
		if err != nil {
			findings = append(findings, problem("Look for errors of the disk in `dmesg`.", "%v", err))
			continue
		} else if measured[usage.Device] {
			continue
		}
		measured[usage.Device] = true
		finding := ok("%s, which holds %s, is %.0f%% full", usage.Mount, dir.Path, usage.Percent)
		if usage.Percent >= fullPercent {
			finding.Severity, finding.Hint = Warning, "Free some space on it."
		}
		findings = append(findings, cmp.Or(asFinding(datadir.CheckSpace(dir.Path)), finding))
	}
	return findings
}

// measureNearest measures the disk on which a directory is, or would be made.
func measureNearest(dir string) (datadir.Usage, error) {
	for {
		_, err := os.Stat(dir)
		if !os.IsNotExist(err) && !os.IsPermission(err) || dir == filepath.Dir(dir) {
			return datadir.Measure(dir)
		}
		dir = filepath.Dir(dir)
	}
}
