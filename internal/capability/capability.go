// Package capability is the interface of logic that is written in Go and named by a pack.
// Agents run it, since the server need not be on a service's network.
package capability

import (
	"context"
	"maps"
	"reflect"
	"slices"

	"howdah.dev/howdah/internal/survey"
)

// Func must be safe to repeat, and returns soon after ctx ends. An error means that it could
// not find out, or could not do its work. To say no, it gives an Objection.
type Func func(ctx context.Context, call Call) (Answer, error)

// Set holds capabilities by the names that packs call them.
type Set map[string]Func

// Call is what a capability is given.
type Call struct {
	// With holds the arguments that the pack gives.
	With map[string]string
	Scene
	// Report tells the operator how it is going. Total is 0 if unknown. It is never nil.
	Report func(text string, done, total int64)
}

// Scene is what the server knows about a service when it calls one of its hooks.
type Scene struct {
	// Component declares the hook.
	Component string `json:"component,omitempty"`
	// Groups lists hosts of that component. A question is answered for each group by itself.
	// Any other hook has one group at most.
	Groups [][]string `json:"groups,omitempty"`
	// Members lists the instances of that component and of the one in which the hook runs.
	Members []Member `json:"members,omitempty"`
	// Question is given to the hook survey.
	Question survey.Question `json:"question,omitzero"`
}

// Member is an instance of a component.
type Member struct {
	Component string `json:"component"`
	Host      string `json:"host"`
	ID        int    `json:"id"`
	// Address is the name or IP that it gives for itself.
	Address string `json:"address"`
	Rack    string `json:"rack,omitempty"`
	// Ports holds the host:port of each of its ports, by name.
	Ports map[string]string `json:"ports,omitempty"`
	// Healthy is false while its agent is away.
	Healthy bool `json:"healthy,omitempty"`
	// Arriving means that a plan is about to add it, and Leaving that it has left the cluster file.
	Arriving    bool `json:"arriving,omitempty"`
	Leaving     bool `json:"leaving,omitempty"`
	Maintenance bool `json:"maintenance,omitempty"`
}

// Equal compares every field.
func (m Member) Equal(other Member) bool {
	return m.Component == other.Component && m.Host == other.Host && m.ID == other.ID && m.Address == other.Address && m.Rack == other.Rack &&
		m.Healthy == other.Healthy && m.Arriving == other.Arriving && m.Leaving == other.Leaving && m.Maintenance == other.Maintenance &&
		(reflect.ValueOf(m.Ports).UnsafePointer() == reflect.ValueOf(other.Ports).UnsafePointer() || maps.Equal(m.Ports, other.Ports))
}

// Of returns the members of one component.
func (s Scene) Of(component string) []Member {
	return slices.DeleteFunc(slices.Clone(s.Members), func(member Member) bool { return member.Component != component })
}

// Group returns the members of the group at an index, or none if there is no such group.
func (s Scene) Group(index int) []Member {
	if index >= len(s.Groups) {
		return nil
	}
	return slices.DeleteFunc(s.Of(s.Component), func(member Member) bool { return !slices.Contains(s.Groups[index], member.Host) })
}

// Answer is what a capability has to say.
type Answer struct {
	// Note says in a few words what was done or found.
	Note       string      `json:"note,omitempty"`
	Objections []Objection `json:"objections,omitempty"`
	// Warnings go into a plan, and stop nothing.
	Warnings []string `json:"warnings,omitempty"`
	// Figures holds the numbers in the Note of a preview, by name.
	Figures map[string]int64 `json:"figures,omitempty"`
	Survey  *survey.Report   `json:"survey,omitempty"`
}

// Objection is a reason not to go ahead with a group.
type Objection struct {
	// Group is an index of Scene.Groups.
	Group   int    `json:"group"`
	Message string `json:"message"`
	Hint    string `json:"hint,omitempty"`
	// Items lists some of what is affected, such as files.
	Items []string `json:"items,omitempty"`
	// Lasting means that waiting will not help, as with data of which there is only one copy.
	Lasting bool `json:"lasting,omitempty"`
}

// Plain makes a capability of a function that needs only its arguments.
func Plain(do func(ctx context.Context, with map[string]string) error) Func {
	return func(ctx context.Context, call Call) (Answer, error) { return Answer{}, do(ctx, call.With) }
}
