package client

import "context"

// The actions of a Timeline, besides the outcomes of a Resolution.
const (
	ActionCancel  = "cancel"
	ActionResume  = "resume"
	ActionRecover = "recover"
	ActionRetry   = "retry"
)

// Timeline is an operation, in a size that does not grow with its hosts.
type Timeline struct {
	Operation Operation      `json:"operation" doc:"Without its steps."`
	Steps     Page[Step]     `json:"steps" doc:"By host, and then in their order."`
	Counts    map[string]int `json:"counts" doc:"All of its steps, by state."`
	Stuck     []Step         `json:"stuck" doc:"The first that have failed or are paused."`
	Actions   []string       `json:"actions" doc:"What it would accept now: cancel, resume, recover, retry, and the outcomes of resolve."`
}

// TimelineQuery chooses steps. Its filter matches hosts, and a step needs attention if it runs, is paused or has failed.
type TimelineQuery struct {
	Filter
	// After, if set, is a revision. The answer waits up to 25 seconds for another.
	After string
}

// Timeline returns an operation with some of its steps.
func (c *Client) Timeline(ctx context.Context, id string, wanted TimelineQuery) (Timeline, error) {
	query := wanted.query()
	query.Set("after", wanted.After)
	return get[Timeline](ctx, c, join("operations", id, "timeline")+"?"+query.Encode())
}
