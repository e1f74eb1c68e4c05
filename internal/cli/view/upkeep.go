package view

import (
	"strings"

	"howdah.dev/howdah/client"
)

// mostTurnsListed keeps a large cluster's turns from burying its plan's warnings.
const mostTurnsListed = 30

func (p Printer) upgrade(change client.UpgradeChange) {
	switch change.Action {
	case "rollback":
		p.Line("< take %s back from %s to %s", change.Service, change.From, change.To)
	case "finalize":
		p.Line("! finalize the upgrade of %s from %s to %s", change.Service, change.From, change.To)
	default:
		p.Line("^ upgrade %s from %s to %s, with a way back until `howdah upgrade finalize`", change.Service, change.From, change.To)
	}
}

func (p Printer) turns(turns []client.Turn) {
	if len(turns) < 2 {
		return
	}
	p.Line("\nRestarts take these turns:")
	for i, turn := range turns[:min(len(turns), mostTurnsListed)] {
		remark := turn.Role
		if turn.Rack != "" {
			remark = "rack " + turn.Rack
		} else if turn.Handover {
			remark += ", hands over first"
		}
		if remark != "" {
			remark = " (" + remark + ")"
		}
		p.Line("%4d. %s/%s on %s%s", i+1, turn.Service, strings.Join(turn.Components, " and "), hostList(turn.Hosts), remark)
	}
	if len(turns) > mostTurnsListed {
		p.Line("      and %d more, which --json lists", len(turns)-mostTurnsListed)
	}
}

// unfinished prints what an operator has begun, and will have to come back to.
func (p Printer) unfinished(cluster client.Cluster) {
	if len(cluster.Maintenance) > 0 {
		p.Line("In maintenance: %s. To end that: howdah maintenance end %s HOST...", hostList(cluster.Maintenance), cluster.Name)
	}
	for _, service := range cluster.Services {
		switch open := service.Upgrade; {
		case open == nil:
		case open.RollingBack:
			p.Line("%s is on its way back from %s to %s.", service.Name, open.To, open.From)
		default:
			p.Line("The upgrade of %s from %s to %s can still be taken back. To end that: howdah upgrade finalize %s/%[1]s", service.Name, open.From, open.To, cluster.Name)
		}
	}
	if len(cluster.Leftovers) > 0 {
		p.Line("Removed instances have left data, which `howdah purge NAME` deletes:")
	}
	for _, left := range cluster.Leftovers {
		p.Line("    %s: %s", left.Name, strings.Join(left.Paths, ", "))
	}
}
