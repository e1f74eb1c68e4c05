package doctor

import (
	"fmt"
	"io/fs"
	"math"
	"os"
	"path"
	"strconv"
	"strings"
)

// A busy DataNode has a thread and several files for each of up to 4,096 transfers.
const (
	enoughFiles   = 32768
	enoughThreads = 16384
)

// checkLimits looks at the processes themselves, which keep the limits that they were started with.
func (h *Host) checkLimits() (findings []Finding) {
	system := os.DirFS("/")
	if h.agent.pid == 0 {
		findings = judgeLimits(system, "self", "an agent started from this shell", "Start the agent with its systemd unit, which raises it.")
	} else {
		findings = judgeLimits(system, strconv.Itoa(h.agent.pid), "the agent", "Raise it with `systemctl edit howdah-agent`, and restart the agent and then the services.")
	}
	for _, saved := range h.state.Instances {
		if s := saved.Summary(); s.PID != 0 {
			for _, finding := range judgeLimits(system, strconv.Itoa(s.PID), s.String(), "Restart it once the agent's limit is raised.") {
				if finding.Severity != OK {
					findings = append(findings, finding)
				}
			}
		}
	}
	return findings
}

func judgeLimits(system fs.FS, pid, who, hint string) (findings []Finding) {
	table, err := fs.ReadFile(system, path.Join("proc", pid, "limits"))
	if err != nil {
		return nil // it has just ended, or this is not Linux
	}
	// A service's soft limit on files is raised to the hard one as it starts.
	const soft, hard = 0, 1
	files := limitIn(string(table), "Max open files", hard)
	threads := min(limitIn(string(table), "Max processes", soft), cgroupTasks(system, pid))
	if files < enoughFiles {
		findings = append(findings, warning(hint, "%s can open %d files (LimitNOFILE), and Hadoop needs %d under load", who, files, enoughFiles))
	}
	if threads < enoughThreads {
		findings = append(findings, warning(hint, "%s can run %d threads (LimitNPROC, TasksMax), and Hadoop needs %d under load", who, threads, enoughThreads))
	}
	if len(findings) == 0 {
		return []Finding{ok("%s can have %s open files and %s threads", who, showLimit(files), showLimit(threads))}
	}
	return findings
}

func limitIn(table, name string, column int) uint64 {
	for line := range strings.Lines(table) {
		if rest, found := strings.CutPrefix(line, name); found && len(strings.Fields(rest)) > column {
			return parseLimit(strings.Fields(rest)[column])
		}
	}
	return math.MaxUint64
}

// cgroupTasks returns the tightest limit on a process's cgroup and its ancestors, under either version of cgroups.
func cgroupTasks(system fs.FS, pid string) uint64 {
	limit := uint64(math.MaxUint64)
	membership, _ := fs.ReadFile(system, path.Join("proc", pid, "cgroup"))
	for line := range strings.Lines(string(membership)) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(fields) != 3 || fields[1] != "" && fields[1] != "pids" {
			continue
		}
		for group := path.Join("/", fields[2]); ; group = path.Dir(group) {
			text, _ := fs.ReadFile(system, path.Join("sys/fs/cgroup", fields[1], group, "pids.max"))
			if limit = min(limit, parseLimit(string(text))); group == "/" {
				break
			}
		}
	}
	return limit
}

// parseLimit takes any word, such as "unlimited" or "max", for no limit.
func parseLimit(text string) uint64 {
	if number, err := strconv.ParseUint(strings.TrimSpace(text), 10, 64); err == nil {
		return number
	}
	return math.MaxUint64
}

func showLimit(limit uint64) string {
	if limit == math.MaxUint64 {
		return "any number of"
	}
	return fmt.Sprint(limit)
}
