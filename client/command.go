package client

import "context"

// Command is work that an operator can ask of a service, such as BACKUP.
type Command struct {
	Name          string             `json:"name"`
	Title         string             `json:"title"`
	Component     string             `json:"component"`
	Hosts         []string           `json:"hosts" doc:"Where it can run."`
	Anywhere      bool               `json:"anywhere,omitempty" doc:"It does the same on each host, so none need be named."`
	Parameters    []CommandParameter `json:"parameters"`
	AnyParameters bool               `json:"any_parameters,omitempty" doc:"It is a script, and gets whichever arguments are given."`
	Confirmation  *Confirmation      `json:"confirmation,omitempty" doc:"It must be named to run the command."`
}

// CommandParameter is something that a command can be told.
type CommandParameter struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Required    bool   `json:"required"`
}

// CommandRequest says where and how to run a command.
type CommandRequest struct {
	Host      string            `json:"host,omitempty" doc:"Needed if the command can run on several, and not anywhere."`
	Arguments map[string]string `json:"arguments,omitempty" doc:"By the names of its parameters."`
	Confirm   []string          `json:"confirm,omitempty" doc:"The name of its confirmation."`
}

// Commands lists the commands of a service.
func (c *Client) Commands(ctx context.Context, service Target) ([]Command, error) {
	return list[Command](ctx, c, service.path("commands"))
}

// RunCommand starts a service's command. What it prints becomes the Output of the operation's step.
func (c *Client) RunCommand(ctx context.Context, service Target, name string, wanted CommandRequest) (Operation, error) {
	return c.submit(ctx, service.path("commands")+join(name), wanted)
}
