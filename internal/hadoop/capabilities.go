package hadoop

import (
	"context"
	"fmt"
	"time"

	"howdah.dev/howdah/internal/capability"
)

// lookAgain is the pause of a capability that waits for a daemon.
const lookAgain = 500 * time.Millisecond

// Capabilities are all that this package can do for a pack. They find the masters among
// the members of their scene, as the components namenode and resourcemanager with a port http.
var Capabilities = capability.Set{
	"hdfs.directories":          capability.Plain(ensureDirectories),
	"hdfs.ready":                awaitWritable,
	"hdfs.may-stop-namenode":    mayStopNameNode,
	"hdfs.may-stop-journalnode": mayStopJournalNode,
	"hdfs.may-stop-datanodes":   mayStopDataNodes,
	"hdfs.may-decommission":     mayDecommission,
	"hdfs.decommission":         decommissionDataNodes,
	"hdfs.enter-maintenance":    enterMaintenance,
	"hdfs.survey":               surveyHDFS,
	"hdfs.preview-move":         previewBlocks,
	"hdfs.confirm-racks":        confirmDataNodes,
	"hdfs.repair-placement":     repairPlacement,
	"yarn.survey":               surveyYARN,
	"yarn.preview-move":         previewContainers,
	"yarn.drain":                drainNodeManagers,
	"yarn.confirm-racks":        confirmNodeManagers,
	"yarn.ready":                awaitResourceManager,
	"yarn.registered":           capability.Plain(awaitRegistration),
	"yarn.decommission":         decommissionNodeManagers,
}

func webAddresses(members []capability.Member) (addresses []string) {
	for _, member := range members {
		addresses = append(addresses, member.Ports["http"])
	}
	return addresses
}

// await calls look until that has nothing left to wait for, and reports what it says. It rides out
// errors, as of a failover, for as long as its patience. One that is 0 never ends.
func await(ctx context.Context, report func(string, int64, int64), patience time.Duration, look func() (waiting string, err error)) error {
	for told, answered := "", time.Now(); ; {
		began := time.Now()
		waiting, err := look()
		switch {
		case err == nil && waiting == "":
			return nil
		case err == nil:
			answered = time.Now()
		case patience > 0 && time.Since(answered) > patience:
			return err
		default:
			waiting = "waiting: " + err.Error()
		}
		if waiting != told && report != nil {
			report(waiting, 0, 0)
		}
		told = waiting
		// A question that is hard to answer is asked less often.
		select {
		case <-time.After(lookAgain + 2*time.Since(began)):
		case <-ctx.Done():
			return fmt.Errorf("%w (%s)", context.Cause(ctx), waiting)
		}
	}
}

func objection(message, hint string) capability.Answer {
	return capability.Answer{Objections: []capability.Objection{{Message: message, Hint: hint}}}
}

func plural(number int, noun string) string {
	if number != 1 {
		noun += "s"
	}
	return fmt.Sprint(number, " ", noun)
}
