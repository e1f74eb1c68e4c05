package hadoop

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"howdah.dev/howdah/internal/capability"
)

// silence is the seconds without a heartbeat after which a DataNode is not waited for.
const silence = 30

// inService is the AdminState of a DataNode that neither leaves nor rests.
const inService = "In Service"

// noticeTime is ample for a NameNode, which acts on its list of workers as it reads it.
const noticeTime = 20 * time.Second

var errUnaware = errors.New("the active NameNode has not read its new list of workers; if it waits for a restart, end its host's maintenance and apply first")

// awaitState waits until the NameNode has each DataNode of the group in a state, or does not hear from it.
// The list is the one in which it counts the blocks that are left.
func awaitState(ctx context.Context, call capability.Call, state, list string) (silent []string, err error) {
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	told := time.Now()
	err = await(ctx, call.Report, 0, func() (string, error) {
		s, err := newMuster(ctx, call)
		if err != nil {
			return "", err
		}
		// Until then it may not have heard of every DataNode, and copies nothing.
		if why, err := s.nameNode.safeMode(ctx); why != "" || err != nil {
			return "waiting for HDFS to leave safe mode", err
		}
		underWay, err := s.nameNode.dataNodes(ctx, list, call.Members...)
		var waiting []string
		silent = nil
		unaware := false
		for _, member := range call.Group(0) {
			switch node, live := s.live[addressOf(member)]; {
			case node.AdminState == state:
			case live && node.LastContact > silence, !live && !member.Healthy:
				silent = append(silent, member.Host)
			case node.AdminState == inService:
				unaware, waiting = true, append(waiting, member.Host+" is still in service")
			case underWay[addressOf(member)].UnderReplicatedBlocks > 0:
				waiting = append(waiting, fmt.Sprintf("%s has %s left to copy", member.Host, plural(underWay[addressOf(member)].UnderReplicatedBlocks, "block")))
			default:
				waiting = append(waiting, "the NameNode is checking "+member.Host)
			}
		}
		if !unaware {
			told = time.Now()
		} else if time.Since(told) > noticeTime {
			giveUp(errUnaware)
		}
		return strings.Join(waiting, ", "), err
	})
	return silent, err
}

// decommissionDataNodes returns once no block needs the group, which the NameNodes have been told is leaving.
func decommissionDataNodes(ctx context.Context, call capability.Call) (answer capability.Answer, err error) {
	silent, err := awaitState(ctx, call, "Decommissioned", "DecomNodes")
	if err != nil || len(silent) == 0 {
		return capability.Answer{Note: "no block needs it any more"}, err
	}
	// One may have died since the plan, with the only copy of a block.
	var lost fileList
	err = await(ctx, call.Report, masterPatience, func() (string, error) {
		s, err := newMuster(ctx, call)
		if err != nil {
			return "", err
		}
		lost = fileList{}
		others := s.upWithout(call.Groups[0])
		return "", s.nameNode.eachBlock(ctx, func(b block) {
			if !b.readable(others) {
				lost.add(b.file)
			}
		})
	})
	lost.object(&answer, capability.Objection{
		Message: "%s would lose blocks, since " + strings.Join(silent, ", ") + " went silent", Hint: "Bring it back. Or apply again, and confirm the loss.",
	})
	answer.Note = "every block has a replica elsewhere; HDFS makes up for " + strings.Join(silent, ", ") + " by itself"
	return answer, err
}

// enterMaintenance returns once every block has a live replica outside the group.
func enterMaintenance(ctx context.Context, call capability.Call) (capability.Answer, error) {
	if !slices.ContainsFunc(call.Of(call.Component), func(member capability.Member) bool { return member.Healthy && !member.Maintenance }) {
		return capability.Answer{Note: "no other DataNode can step in, so files are unavailable while these are down"}, nil
	}
	_, err := awaitState(ctx, call, "In Maintenance", "EnteringMaintenanceNodes")
	return capability.Answer{}, err
}
