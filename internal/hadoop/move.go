package hadoop

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"howdah.dev/howdah/internal/capability"
	"howdah.dev/howdah/internal/survey"
)

// registrationTime is ample for a worker that has started to reach all of its masters.
// It is a variable so that tests need not wait.
var registrationTime = 90 * time.Second

// repairPatience is how long a repair goes on without a block fewer to copy.
const repairPatience = 15 * time.Minute

// previewBlocks says what the scene's racks would mean for the blocks.
func previewBlocks(ctx context.Context, call capability.Call) (capability.Answer, error) {
	s, err := newMuster(ctx, call)
	if err != nil {
		return capability.Answer{}, err
	}
	spread, err := s.judgeBlocks(ctx)
	if err != nil {
		return capability.Answer{}, err
	}
	return capability.Answer{
		Note: fmt.Sprintf("%d of %s will be mis-replicated (%d now), and %s will be copied to repair that",
			spread.Misplaced, plural(int(spread.Blocks), "block"), spread.MisReplicated, humanize.IBytes(uint64(spread.BytesToCopy))),
		Figures:  map[string]int64{"blocks": spread.Blocks, "misplaced": spread.Misplaced, "bytes_to_copy": spread.BytesToCopy},
		Warnings: spread.codingWarnings(s),
	}, nil
}

// confirmDataNodes passes over a NameNode that is down, which asks about every worker when it starts.
func confirmDataNodes(ctx context.Context, call capability.Call) (capability.Answer, error) {
	call.Members = slices.DeleteFunc(slices.Clone(call.Members), func(member capability.Member) bool { return member.Component == "namenode" && !member.Healthy })
	return confirmRacks(ctx, call, func() ([]survey.View, error) { return nameNodeViews(ctx, call), nil })
}

// confirmRacks waits until every master that look gives has the group in its racks.
func confirmRacks(ctx context.Context, call capability.Call, look func() ([]survey.View, error)) (answer capability.Answer, err error) {
	began := time.Now()
	err = await(ctx, call.Report, masterPatience, func() (string, error) {
		views, err := look()
		if err != nil {
			return "", err
		}
		lacking, hint := unconfirmed(views, call.Group(0))
		switch {
		case len(lacking) == 0:
			var masters []string
			for _, view := range views {
				masters = append(masters, view.Host)
			}
			answer.Note = "confirmed on " + strings.Join(masters, " and ")
		case time.Since(began) > registrationTime:
			answer.Objections = []capability.Objection{{Message: lacking[0], Hint: hint, Items: lacking[1:min(len(lacking), mostFilesListed)]}}
		default:
			return lacking[0], nil
		}
		return "", nil
	})
	return answer, err
}

func unconfirmed(views []survey.View, members []capability.Member) (lacking []string, hint string) {
	hint = "`howdah racks audit --fix` restarts the worker again. A NodeManager keeps its rack unless it has signed off, which it does not when it is killed, or under supervised recovery."
	if len(views) == 0 {
		return []string{"no master is healthy"}, ""
	}
	for _, view := range views {
		master, racks := "the "+view.Component+" on "+view.Host, map[string]string{}
		if view.Error != "" {
			lacking = append(lacking, master+" cannot be asked: "+view.Error)
			continue
		}
		for _, worker := range view.Workers {
			racks[worker.Host] = worker.Rack
		}
		for _, member := range members {
			if rack := racks[member.Host]; rack == "" {
				lacking = append(lacking, member.Host+" has not registered with "+master)
			} else if rack != member.Rack {
				lacking = append(lacking, fmt.Sprintf("%s has %s in %s, and not in %s", master, member.Host, rack, member.Rack))
			}
		}
		if view.Caches {
			hint = "Its racks come from your topology script. Correct that on every master, and run `howdah racks audit --fix`."
		}
	}
	return lacking, hint
}

// repairPlacement returns once fsck finds no block on too few racks. The NameNode does not look for them by
// itself, and forgets them in a failover, so each round asks again.
func repairPlacement(ctx context.Context, call capability.Call) (answer capability.Answer, err error) {
	most, fewest, gained := int64(0), int64(-1), time.Now()
	err = await(ctx, call.Report, masterPatience, func() (string, error) {
		nameNode, err := activeIn(ctx, call)
		if err != nil {
			return "", err
		}
		var files fileList
		var beyondRepair int64
		left, err := nameNode.fsck(ctx, andRepair, func(b block) {
			if b.violated && !b.resting && b.readable(func(string) bool { return true }) {
				files.add(b.file)
			} else if b.violated {
				beyondRepair++
			}
		})
		if err != nil {
			return "", err
		}
		if left -= beyondRepair; left < fewest || fewest < 0 {
			most, fewest, gained = max(most, left), left, time.Now()
		}
		switch {
		case left <= 0:
			if answer.Note = fmt.Sprintf("%s copied to another rack; none is mis-replicated", plural(int(most), "block")); beyondRepair > 0 {
				answer.Note += fmt.Sprintf(" but %d that are missing or have a replica in maintenance", beyondRepair)
			}
		case time.Since(gained) > repairPatience:
			answer.Objections = []capability.Objection{{
				Message: fmt.Sprintf("HDFS has got no further in %s, with %s still mis-replicated", repairPatience, plural(int(left), "block")), Items: files.items(),
				Hint: "The NameNode's log says why. Another rack needs a DataNode that is up and has room. `howdah racks audit --fix` tries again.",
			}}
		default:
			return plural(int(left), "block") + " left to copy", nil
		}
		return "", nil
	})
	return answer, err
}
