package console

import "howdah.dev/howdah/client"

// The tones of a label. Each has a colour and a shape.
const (
	good  = "good"
	bad   = "bad"
	warn  = "warn"
	busy  = "busy"
	plain = "plain"
)

type label struct {
	Text phrase
	Tone string
}

// labels words the API's states and verbs.
var labels = map[string]label{
	"healthy": {"Healthy", good}, "degraded": {"Degraded", warn}, "stopped": {"Stopped", plain}, "starting": {"Starting", busy},
	"unhealthy": {"Unhealthy", bad}, "crashed": {"Crashed", bad}, "missing": {"Not installed", warn}, "unknown": {"Unknown", warn},
	"refused": {"Refused", bad},
	"online":  {"Online", good}, "offline": {"Offline", bad}, "maintenance": {"In maintenance", busy},
	client.SeverityCritical: {"Critical", bad}, client.SeverityWarning: {"Warning", warn},

	client.PhaseAccepted: {"Accepted", busy}, client.PhasePreparing: {"Preparing", busy}, client.PhasePublishing: {"Changing", busy},
	client.PhaseWaitingMaintenance: {"Waiting for other work", busy}, client.PhaseWaitingRestart: {"Needs a server restart", warn},
	client.PhaseRecoveryRequired: {"Needs you", bad}, client.PhaseCancelling: {"Cancelling", warn},
	client.PhaseSucceeded: {"Succeeded", good}, client.PhaseFailed: {"Failed", bad}, client.PhaseCancelled: {"Cancelled", plain},

	client.StepPending: {"Waiting", plain}, client.StepRunning: {"Running", busy}, client.StepPaused: {"Paused", warn}, client.StepDone: {"Done", good},
	client.StepFailed: {"Failed", bad}, client.StepSkipped: {"Skipped", plain}, client.StepCancelled: {"Cancelled", plain},

	"add": {"Add", good}, "update": {"Update", busy}, "reload": {"Reload", busy}, "restart": {"Restart", warn}, "start": {"Start", good},
	"await": {"Wait for", plain}, "stop": {"Stop", warn}, "drain": {"Drain", warn}, "remove": {"Remove", bad}, "purge": {"Delete data", bad},
	"create": {"Create", good}, "delete": {"Delete", bad}, "upgrade": {"Upgrade", warn}, "rollback": {"Roll back", warn}, "finalize": {"Finalise", warn},
	"added": {"Added", good}, "removed": {"Removed", bad}, "changed": {"Changed", busy},

	client.ResourceStorage: {"Storage", plain}, client.ResourceMemory: {"Memory", plain}, client.ResourceCores: {"Cores", plain},
	"service": {"Service", plain}, "claim": {"Claim", plain}, "file": {"Cluster file", plain},
	"edit": {"Edit", plain}, "adopt": {"Taken from a host", plain}, "secret": {"Secret", plain},
}

// label leaves a value that it does not know as it is.
func (w words) label(value string) label {
	if known, found := labels[value]; found {
		return label{phrase(w.say(known.Text)), known.Tone}
	}
	return label{phrase(value), plain}
}

var phaseMeanings = map[string]phrase{
	client.PhaseAccepted:           "The server has stored this operation, and is about to begin. It goes on if you close the browser.",
	client.PhasePreparing:          "Nothing that your users see has changed yet. It goes on if you close the browser.",
	client.PhasePublishing:         "The change is being made. It goes on if you close the browser, and cancelling undoes nothing that is done.",
	client.PhaseWaitingMaintenance: "Other work is using the same services. This goes on by itself once that has ended.",
	client.PhaseWaitingRestart:     "A hook can run only while the server starts. Restart the Howdah server, and this goes on. Your services keep running meanwhile.",
	client.PhaseRecoveryRequired:   "A step did not end well, and Howdah repeats nothing blindly. Read why below, and then choose how to go on.",
	client.PhaseCancelling:         "No further step starts. Those under way are being ended.",
	client.PhaseSucceeded:          "Every step is done.",
	client.PhaseFailed:             "A step failed, and those after it were skipped. Nothing was rolled back. Put the cause right and plan again: that does only what is left.",
	client.PhaseCancelled:          "It was stopped before its end. What it had done stays done.",
}

// notices say what the last form has done. A URL can name one, and never word it.
var notices = map[string]phrase{
	"saved":     "Saved as a new version. Nothing changes on the hosts until you apply it.",
	"chosen":    "The services that were chosen are in this cluster's file. Whatever is left to do is done here.",
	"unchanged": "There was nothing to save.",
	"imported":  "The packs are imported. Choose their services to enable them.",
}
