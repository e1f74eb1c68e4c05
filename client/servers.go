package client

import (
	"context"
	"time"
)

// ServerStatus is one of the servers that share a database.
type ServerStatus struct {
	ID           string    `json:"id" doc:"The same at every start on one host and data directory."`
	Host         string    `json:"host"`
	DataDir      string    `json:"data_dir"`
	URL          string    `json:"url"`
	AgentAddress string    `json:"agent_address" doc:"Where agents and other servers reach it."`
	Version      string    `json:"version"`
	Online       bool      `json:"online"`
	Coordinator  bool      `json:"coordinator" doc:"Whether it is the one that runs operations and answers for all."`
	StartedAt    time.Time `json:"started_at"`
	LastSeen     time.Time `json:"last_seen"`
}

// Servers lists the servers that run, and those that went silent in the last hour.
func (c *Client) Servers(ctx context.Context) ([]ServerStatus, error) {
	return list[ServerStatus](ctx, c, "/servers")
}
