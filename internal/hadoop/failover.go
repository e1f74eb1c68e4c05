package hadoop

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"howdah.dev/howdah/internal/capability"
)

// forEachGroup collects objections. Object returns "" if it has none.
func forEachGroup(call capability.Call, object func(hosts []string) string) (answer capability.Answer) {
	for index, hosts := range call.Groups {
		if message := object(hosts); message != "" {
			answer.Objections = append(answer.Objections, capability.Objection{Group: index, Message: message})
		}
	}
	return answer
}

// mayStopNameNode lets one stop if another is active, or could take over at once.
func mayStopNameNode(ctx context.Context, call capability.Call) (capability.Answer, error) {
	return forEachGroup(call, func(hosts []string) string {
		why := "there is no other NameNode"
		for _, other := range call.Of("namenode") {
			if !slices.Contains(hosts, other.Host) && !other.Leaving {
				if why = cannotLead(ctx, call, other); why == "" {
					break
				}
			}
		}
		return why
	}), nil
}

func cannotLead(ctx context.Context, call capability.Call, member capability.Member) string {
	nameNode := NameNode{Address: member.Ports["http"]}
	active, err := nameNode.IsActive(ctx)
	if active {
		return ""
	}
	safeMode := ""
	if err == nil {
		safeMode, err = nameNode.safeMode(ctx)
	}
	switch controlled := slices.ContainsFunc(call.Of("zkfc"), func(zkfc capability.Member) bool { return zkfc.Host == member.Host && zkfc.Healthy }); {
	case member.Arriving:
		return "the NameNode on " + member.Host + " has yet to be added"
	case err != nil:
		return fmt.Sprintf("the NameNode on %s does not answer: %v", member.Host, err)
	case !controlled:
		return "the failover controller on " + member.Host + " is not healthy"
	case safeMode != "":
		return "the standby on " + member.Host + " is in safe mode: " + safeMode
	}
	return ""
}

// mayStopJournalNode wants most of the active NameNode's own list to be taking its edits without a group.
// To be up is not enough: one that has missed an edit is left out until the next segment.
func mayStopJournalNode(ctx context.Context, call capability.Call) (capability.Answer, error) {
	nameNode, err := activeIn(ctx, call)
	if errors.Is(err, errNoActive) {
		return capability.Answer{}, nil // nobody writes
	}
	var inStep map[string]bool
	if err == nil {
		inStep, err = nameNode.journalsInStep(ctx)
	}
	if err != nil {
		return capability.Answer{}, err
	}
	writing := slices.DeleteFunc(call.Of(call.Component), func(member capability.Member) bool {
		// The NameNode learns of a restart only with its next edit. This count is since the start.
		var journal struct{ TxnsWritten int64 }
		return !member.Healthy || !inStep[member.Ports["rpc"]] ||
			readBean(ctx, member.Ports["http"], "JournalNode,name=Journal-"+call.With["journal"], &journal) != nil || journal.TxnsWritten == 0
	})
	return forEachGroup(call, func(hosts []string) string {
		left := len(slices.DeleteFunc(slices.Clone(writing), func(member capability.Member) bool { return slices.Contains(hosts, member.Host) }))
		if 2*left <= len(inStep) && len(inStep) > 0 {
			return fmt.Sprintf("only %d of the %d JournalNodes would be taking edits", left, len(inStep))
		}
		return ""
	}), nil
}

// journalReport matches a JournalNode's part of "10.0.0.1:8485 (Written txid 7), 10.0.0.2:8485 (Written txid 5 (...))".
var journalReport = regexp.MustCompile(`([\d.]+:\d+) \(Written txid ([^,]*)`)

// journalsInStep has the ip:port of each of the NameNode's JournalNodes, with whether it sends its edits there.
func (n NameNode) journalsInStep(ctx context.Context) (map[string]bool, error) {
	var info struct{ NameJournalStatus string }
	err := readBean(ctx, n.Address, "NameNode,name=NameNodeInfo::NameJournalStatus", &info)
	inStep := map[string]bool{}
	for _, report := range journalReport.FindAllStringSubmatch(info.NameJournalStatus, -1) {
		inStep[report[1]] = !strings.Contains(report[2], "re-sync")
	}
	if err == nil && len(inStep) == 0 && strings.Contains(info.NameJournalStatus, "QJM") {
		err = fmt.Errorf("the NameNode does not say which JournalNodes it writes to: %.200s", info.NameJournalStatus)
	}
	return inStep, err
}
