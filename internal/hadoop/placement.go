package hadoop

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"howdah.dev/howdah/internal/survey"
)

// spread judges blocks by the racks of a scene's members, whatever the NameNode believes.
type spread struct {
	// rackOf is by XferAddr, and workersIn counts those that can take blocks.
	rackOf    map[string]string
	workersIn map[string]int
	workers   int
	// overAll means that the NameNode's policy wants as many racks as replicas, and not only two.
	overAll bool

	survey.Placement
	files fileList
	// policies holds those of erasure coding that files have.
	policies map[string]codingPolicy
	racks    []string
}

func (s muster) newSpread(ctx context.Context) (*spread, error) {
	policy, err := setting(ctx, s.nameNode.Address, "dfs.block.replicator.classname")
	p := &spread{rackOf: map[string]string{}, workersIn: map[string]int{}, policies: map[string]codingPolicy{}, overAll: strings.Contains(policy, "RackFaultTolerant")}
	for _, node := range s.live {
		p.rackOf[node.XferAddr] = node.Location
		member, known := s.members[node.XferAddr]
		if known && member.Rack != "" {
			p.rackOf[node.XferAddr] = member.Rack
		}
		if node.AdminState == inService && !member.Leaving {
			p.workersIn[p.rackOf[node.XferAddr]]++
			p.workers++
		}
	}
	for _, member := range s.Of(s.Component) {
		if member.Arriving {
			p.workersIn[member.Rack]++
		}
	}
	return p, err
}

// add passes over a block that lacks replicas, since HDFS makes up for those by itself, and on other racks.
// It does so too once it has deleted a surplus replica that was the only one on its rack.
func (p *spread) add(b block) {
	if p.Blocks++; b.coded() {
		p.policies[b.coding.name] = b.coding
	}
	if len(b.replicas) < min(b.wanted, p.workers) || len(b.replicas) == 0 || b.resting {
		return
	}
	p.racks = p.racks[:0]
	for _, r := range b.withSurplus().replicas {
		if rack := p.rackOf[r.node]; !slices.Contains(p.racks, rack) {
			p.racks = append(p.racks, rack)
		}
	}
	required := min(b.wanted, len(p.workersIn))
	if !b.coded() && !p.overAll {
		required = min(required, 2)
	}
	if lacking := required - len(p.racks); lacking > 0 {
		p.Misplaced++
		p.BytesToCopy += int64(lacking) * b.length / int64(b.needed)
		if p.files.add(b.file); len(p.racks) == 1 {
			p.SingleRack++
		}
	}
}

// cannotCarry says why a policy's groups could not survive the loss of any one rack, or returns "".
// Unlike `hdfs ec -verifyClusterSetup`, it allows for racks that are too small to take their share.
func cannotCarry(workersIn map[string]int, policy codingPolicy) string {
	room, parts := 0, policy.data+policy.parity
	for _, workers := range workersIn {
		room += min(workers, policy.parity)
	}
	if room >= parts {
		return ""
	}
	return fmt.Sprintf("%s needs %d DataNodes with at most %d to a rack, and the racks have room for %d", policy.name, parts, policy.parity, room)
}

func (p *spread) uncarried() (reasons []string) {
	for _, name := range slices.Sorted(maps.Keys(p.policies)) {
		if why := cannotCarry(p.workersIn, p.policies[name]); why != "" {
			reasons = append(reasons, why)
		}
	}
	return reasons
}

// codingWarnings tells of policies in use that the NameNode's present racks carry, and the scene's would not.
func (p *spread) codingWarnings(s muster) (warnings []string) {
	present := map[string]int{}
	for _, node := range s.live {
		if node.AdminState == inService {
			present[node.Location]++
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.policies)) {
		if why := cannotCarry(p.workersIn, p.policies[name]); why != "" && cannotCarry(present, p.policies[name]) == "" {
			warnings = append(warnings, "erasure-coded files would no longer survive the loss of a rack: "+why)
		}
	}
	return warnings
}

func (p *spread) findings(enabled []string) []survey.Finding {
	misplaced := survey.Finding{
		Name: survey.MisplacedBlocks, Severity: survey.Warning, Items: p.files.items(),
		Summary: fmt.Sprintf("%s of %s on too few racks, and %d on a single one; %s must be copied",
			plural(int(p.Misplaced), "block"), plural(p.files.count, "file"), p.SingleRack, humanize.IBytes(uint64(p.BytesToCopy))),
		Hint: "`hdfs fsck / -replicate` has them copied, once the NameNode has the right racks.",
	}
	coding := survey.Finding{
		Name: survey.ErasureCoding, Severity: survey.Warning, Items: p.uncarried(),
		Summary: "erasure-coded files would not survive the loss of a rack", Hint: "Add racks or DataNodes, or copy the files to a directory with a narrower policy.",
	}
	if len(p.workersIn) == 1 {
		coding.Severity = survey.Note
	}
	// Hadoop enables a policy that takes nine DataNodes in every cluster.
	if len(coding.Items) == 0 {
		coding.Severity, coding.Summary, coding.Hint = survey.Note, "the racks could not carry an erasure-coding policy that is enabled, but that no file has", ""
		for _, name := range enabled {
			if why := cannotCarry(p.workersIn, parseCodingPolicy(name)); why != "" {
				coding.Items = append(coding.Items, why)
			}
		}
	}
	return []survey.Finding{misplaced, coding}
}

func (n NameNode) enabledPolicies(ctx context.Context) ([]string, error) {
	var state struct{ EnabledEcPolicies string }
	err := readBean(ctx, n.Address, "NameNode,name=ECBlockGroupsState", &state)
	return strings.Fields(strings.ReplaceAll(state.EnabledEcPolicies, ",", " ")), err
}
