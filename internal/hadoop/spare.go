package hadoop

import (
	"context"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"howdah.dev/howdah/internal/capability"
)

const mostFilesListed = 100

// muster sets the members that Howdah knows beside the DataNodes that the active NameNode does.
type muster struct {
	capability.Call
	nameNode NameNode
	live     map[string]dataNode
	// members are by XferAddr.
	members map[string]capability.Member
}

func newMuster(ctx context.Context, call capability.Call) (s muster, err error) {
	s = muster{Call: call, members: map[string]capability.Member{}}
	if s.nameNode, err = activeIn(ctx, call); err != nil {
		return s, err
	}
	s.live, err = s.nameNode.dataNodes(ctx, "LiveNodes", call.Members...)
	for _, member := range call.Of(call.Component) {
		if node, known := s.live[addressOf(member)]; known {
			s.members[node.XferAddr] = member
		}
	}
	return s, err
}

// up goes by the agent. A NameNode takes half a minute to doubt a DataNode that has died.
func (s muster) up(node string) bool { return s.members[node].Healthy }

// upWithout is up, for a time when some hosts are down. So may be any that is in maintenance.
func (s muster) upWithout(hosts []string) func(node string) bool {
	counts := map[string]bool{}
	for node, member := range s.members {
		counts[node] = member.Healthy && !member.Maintenance && !slices.Contains(hosts, member.Host)
	}
	return func(node string) bool { return counts[node] }
}

// fileList counts files, whose blocks come one after the other, and keeps the first names.
type fileList struct {
	count int
	last  string
	names []string
}

func (l *fileList) add(file string) {
	if l.count > 0 && file == l.last {
		return
	}
	if l.count, l.last = l.count+1, file; l.count <= mostFilesListed {
		l.names = append(l.names, file)
	}
}

// object adds an objection if the list has any file. Its format takes their number.
func (l *fileList) object(answer *capability.Answer, objection capability.Objection) {
	if l.count == 0 {
		return
	}
	objection.Message, objection.Items = fmt.Sprintf(objection.Message, plural(l.count, "file")), l.items()
	answer.Objections = append(answer.Objections, objection)
}

func (l *fileList) items() []string {
	if l.count > len(l.names) {
		return append(slices.Clip(l.names), fmt.Sprintf("and %d more", l.count-len(l.names)))
	}
	return l.names
}

// mayStopDataNodes objects if a block that can be read now could not be without a group.
func mayStopDataNodes(ctx context.Context, call capability.Call) (answer capability.Answer, err error) {
	s, err := newMuster(ctx, call)
	if err != nil {
		return answer, err
	}
	single, gathered := make([]fileList, len(call.Groups)), make([]fileList, len(call.Groups))
	upWithout, groupsOf := make([]func(string) bool, len(call.Groups)), map[string][]int{}
	for index, hosts := range call.Groups {
		upWithout[index] = s.upWithout(hosts)
		for _, host := range hosts {
			groupsOf[host] = append(groupsOf[host], index)
		}
	}
	err = s.nameNode.eachBlock(ctx, func(b block) {
		if !b.readable(s.up) {
			return
		}
		for _, r := range b.replicas {
			for _, index := range groupsOf[s.members[r.node].Host] {
				switch {
				case b.readable(upWithout[index]):
				case b.wanted == 1:
					single[index].add(b.file)
				default:
					gathered[index].add(b.file)
				}
			}
		}
	})
	for index := range call.Groups {
		single[index].object(&answer, capability.Objection{
			Group: index, Lasting: true, Message: "%s of replication 1 could not be read meanwhile", Hint: "`hdfs dfs -setrep -w 2 FILE` adds a replica.",
		})
		gathered[index].object(&answer, capability.Objection{
			Group: index, Message: "%s would have a block without a live replica", Hint: "Bring back the DataNodes that are down, or restart fewer at a time with --host.",
		})
	}
	return answer, err
}

// mayDecommission objects if blocks would be lost, or have nowhere to go. Its argument "replication" is
// the NameNode's default, beyond which that does not insist on a file's replicas.
func mayDecommission(ctx context.Context, call capability.Call) (answer capability.Answer, err error) {
	s, err := newMuster(ctx, call)
	if err != nil {
		return answer, err
	}
	leaving, takers, arriving := call.Group(0), 0, false
	var toMove, room int64
	for _, member := range call.Of(call.Component) {
		switch node := s.live[addressOf(member)]; {
		case member.Leaving:
			toMove += node.Used
		case !member.Maintenance && (member.Healthy || member.Arriving):
			takers, room, arriving = takers+1, room+node.Remaining, arriving || member.Arriving
		}
	}
	// Nothing waits for those that are down, so it does not matter whether HDFS can make up for them.
	drains := slices.ContainsFunc(leaving, func(member capability.Member) bool { return member.Healthy })
	spread, err := s.newSpread(ctx)
	if err != nil {
		return answer, err
	}
	var lost, crowded fileList
	err = s.nameNode.eachBlock(ctx, func(b block) {
		spread.add(b)
		wanted := b.wanted
		if !b.coded() {
			wanted = min(wanted, number(call.With["replication"]))
		}
		if !b.readable(s.up) && s.mayHold(leaving, b) {
			lost.add(b.file)
		} else if drains && wanted > takers && s.holds(leaving, b) {
			crowded.add(b.file)
		}
	})
	answer.Warnings = spread.codingWarnings(s)
	lost.object(&answer, capability.Objection{Message: "%s would lose blocks", Hint: "Bring back the DataNodes that are down first."})
	crowded.object(&answer, capability.Objection{
		Message: "%s could not keep all replicas on the " + plural(takers, "DataNode") + " that would be left",
		Hint:    "Add a DataNode, or lower the replication with `hdfs dfs -setrep`.",
	})
	if drains && !arriving && toMove > room {
		answer.Objections = append(answer.Objections, capability.Objection{
			Message: fmt.Sprintf("%s of blocks would have to move, and the others have room for %s", humanize.IBytes(uint64(toMove)), humanize.IBytes(uint64(room))),
			Hint:    "Add a DataNode, or delete files.",
		})
	}
	return answer, err
}

func (s muster) holds(members []capability.Member, b block) bool {
	return slices.ContainsFunc(b.replicas, func(r replica) bool {
		return slices.ContainsFunc(members, func(member capability.Member) bool { return member.Host == s.members[r.node].Host })
	})
}

// mayHold allows for a NameNode that has forgotten, or no longer offers, what a dead DataNode held.
func (s muster) mayHold(members []capability.Member, b block) bool {
	return s.holds(members, b) || slices.ContainsFunc(members, func(member capability.Member) bool { return !member.Healthy })
}
