package ambari

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"howdah.dev/howdah/client"
)

// mostRequests is how many of the server's newest operations a list is drawn from.
const mostRequests = 1000

// Ambari has one set of words for requests and for tasks.
var statuses = map[string]string{
	client.PhaseAccepted: "PENDING", client.PhaseSucceeded: "COMPLETED", client.PhaseFailed: "FAILED", client.PhaseCancelled: "ABORTED",
	client.PhaseRecoveryRequired: "HOLDING_FAILED",

	client.StepPending: "PENDING", client.StepDone: "COMPLETED", client.StepFailed: "FAILED", client.StepCancelled: "ABORTED",
	client.StepSkipped: "ABORTED", client.StepPaused: "HOLDING_FAILED",
}

func statusFor(state string) string { return cmp.Or(statuses[state], "IN_PROGRESS") }

func millis(moment time.Time) int64 {
	if moment.IsZero() {
		return -1
	}
	return moment.UnixMilli()
}

// accept numbers an operation that has just begun, and returns the body that tells of it.
func (c *call) accept(started client.Operation, context string) (map[string]any, error) {
	e, err := c.enter(c.ctx, kindRequest, started.Cluster, started.ID, context)
	return map[string]any{
		"href":     c.href("clusters", started.Cluster, "requests", strconv.FormatInt(e.id, 10)),
		"Requests": map[string]any{"id": e.id, "status": "Accepted"},
	}, err
}

func (cl *cluster) requests() collection {
	return collection{list: cl.listRequests, find: func(id string) (*resource, error) {
		e, err := cl.requestEntry(id)
		if err != nil {
			return nil, err
		}
		op, err := cl.howdah.Operation(cl.ctx, e.name)
		return cl.request(e, op), err
	}}
}

func (cl *cluster) requestEntry(id string) (entry, error) {
	all, err := cl.entries(cl.ctx, kindRequest, cl.Name)
	if index := slices.IndexFunc(all, func(e entry) bool { return strconv.FormatInt(e.id, 10) == id }); index >= 0 {
		return all[index], nil
	}
	return entry{}, cmp.Or(err, notFound("%s has no request %q", cl.Name, id))
}

func (cl *cluster) listRequests() ([]*resource, error) {
	operations, err := cl.howdah.Operations(cl.ctx, client.OperationQuery{Limit: mostRequests})
	if err != nil {
		return nil, err
	}
	operations = slices.DeleteFunc(operations, func(op client.Operation) bool { return op.Cluster != cl.Name })
	slices.Reverse(operations)
	var ids []string
	for _, op := range operations {
		ids = append(ids, op.ID)
	}
	entries, err := cl.number(cl.ctx, kindRequest, cl.Name, ids)
	return resources(operations, func(op client.Operation) *resource { return cl.request(entries[op.ID], op) }), err
}

// request takes an operation with or without its steps.
func (cl *cluster) request(e entry, op client.Operation) *resource {
	steps := sync.OnceValues(func() ([]client.Step, error) {
		if op.Steps != nil {
			return op.Steps, nil
		}
		whole, err := cl.howdah.Operation(cl.ctx, op.ID)
		return whole.Steps, err
	})
	tally := func(result func(counts map[string]int, total int) any) lazy {
		return func() (any, error) {
			all, err := steps()
			counts := map[string]int{}
			for _, step := range all {
				counts[statusFor(step.State)]++
			}
			return result(counts, len(all)), err
		}
	}
	count := func(status string) lazy {
		return tally(func(counts map[string]int, _ int) any { return counts[status] })
	}
	id := strconv.FormatInt(e.id, 10)
	return &resource{
		id: id, href: cl.hrefOf("requests", id), keys: map[string]any{"Requests/cluster_name": cl.Name, "Requests/id": e.id},
		properties: map[string]any{
			"Requests/request_status": statusFor(op.Phase), "Requests/request_context": cmp.Or(e.note, op.Title), "Requests/user_name": op.Owner,
			"Requests/create_time": millis(op.CreatedAt), "Requests/start_time": millis(op.CreatedAt), "Requests/end_time": millis(op.EndedAt),
			"Requests/operation_id": op.ID, "Requests/task_count": tally(func(_ map[string]int, total int) any { return total }),
			"Requests/completed_task_count": tally(func(counts map[string]int, _ int) any {
				return counts["COMPLETED"] + counts["FAILED"] + counts["ABORTED"]
			}),
			"Requests/failed_task_count": count("FAILED"), "Requests/aborted_task_count": count("ABORTED"), "Requests/queued_task_count": count("PENDING"),
			"Requests/progress_percent": tally(func(counts map[string]int, total int) any {
				// Scripts go on at 100, so the cluster must be free by then.
				if op.Finished {
					return percent(100)
				}
				return percent(min(99, 100*counts["COMPLETED"]/max(total, 1)))
			}),
		},
		children: map[string]collection{"tasks": {list: func() (tasks []*resource, _ error) {
			all, err := steps()
			for i, step := range all {
				tasks = append(tasks, cl.task(e.id, i+1, step))
			}
			return tasks, err
		}}},
	}
}

// percent is written as Ambari does, since scripts look for 100.0.
type percent int

func (p percent) MarshalJSON() ([]byte, error) { return []byte(strconv.Itoa(int(p)) + ".0"), nil }

func (cl *cluster) task(request int64, id int, step client.Step) *resource {
	// The title of a step on an instance is a verb and SERVICE/COMPONENT.
	verb, subject, _ := strings.Cut(step.Title, " ")
	role, stderr := "", ""
	for _, definition := range cl.definitions {
		if component, own := strings.CutPrefix(subject, definition.Name+"/"); own && !strings.Contains(component, " ") {
			role = definition.AmbariName(component)
		}
	}
	if failure := step.Failure; failure != nil {
		stderr = strings.TrimSpace(strings.Join(slices.Concat([]string{failure.Message, failure.Hint}, failure.Log), "\n"))
	}
	return &resource{
		id: strconv.Itoa(id), href: cl.hrefOf("requests", strconv.FormatInt(request, 10), "tasks", strconv.Itoa(id)),
		keys: map[string]any{"Tasks/cluster_name": cl.Name, "Tasks/request_id": request, "Tasks/id": id},
		properties: map[string]any{
			"Tasks/status": statusFor(step.State), "Tasks/host_name": step.Host, "Tasks/role": role, "Tasks/command": strings.ToUpper(verb),
			"Tasks/command_detail": step.Title, "Tasks/start_time": millis(step.StartedAt), "Tasks/end_time": millis(step.EndedAt),
			"Tasks/stdout": cmp.Or(step.Output, step.Note, step.Progress.Text), "Tasks/stderr": stderr,
		},
	}
}

func (cl *cluster) abort() (answer, error) {
	ch, err := cl.change()
	if err == nil {
		err = ch.only("Requests/request_status", "Requests/abort_reason", "Requests/id")
	}
	if err != nil {
		return answer{}, err
	} else if ch.properties["Requests/request_status"] != "ABORTED" {
		return answer{}, invalid("Requests/request_status can only be set to ABORTED")
	}
	e, err := cl.requestEntry(cl.path[3])
	if err == nil {
		_, err = cl.howdah.CancelOperation(cl.ctx, e.name)
	}
	return answer{status: http.StatusOK}, err
}
