package render

import (
	"cmp"
	"maps"
	"slices"

	"howdah.dev/howdah/internal/pack"
)

// Role is how to ask an instance for its role.
type Role struct {
	// Probe has the pack's match as its Expect, whose first group is the role.
	Probe   Probe    `json:"probe"`
	Leaders []string `json:"leaders"`
}

// Former is a host that once ran a component, and no longer does.
type Former struct {
	Host          string `json:"host"`
	Address       string `json:"address"`
	CanonicalName string `json:"canonical_name,omitempty"`
}

// HookKey is how Instance.Hooks names a hook that a component declares.
func HookKey(component, hook string) string { return component + "/" + hook }

// Former returns the hosts that have left a component that has a leave hook.
func (c *Context) Former(component string) ([]Former, error) {
	_, err := c.Peers(component)
	return c.r.Former[component], err
}

// Several reports whether a component has more than one instance.
func (c *Context) Several(component string) (bool, error) {
	peers, err := c.Peers(component)
	return len(peers) > 1, err
}

// Uses reports whether the service has been given a record that it can do without.
func (c *Context) Uses(use string) bool {
	_, declared := c.r.Service.Uses[use]
	return declared && (c.r.Records[use] != nil || c.r.AnyRecord != "")
}

func (f *filler) action(action pack.Action) Action {
	return Action{Capability: action.Capability, With: f.textMap(action.With), Run: f.optionalCommand(action.Run)}
}

// hooks fills in those that run in the instance, whichever component declares them.
func (f *filler) hooks() map[string]Action {
	hooks := map[string]Action{}
	for _, component := range slices.Sorted(maps.Keys(f.r.Service.Components)) {
		for name, hook := range f.r.Service.Components[component].Hooks {
			if cmp.Or(hook.In, component) == f.Component {
				hooks[HookKey(component, name)] = f.action(hook.Action)
			}
		}
	}
	return hooks
}

func (f *filler) role(role *pack.Role) *Role {
	if role == nil {
		return nil
	}
	probe := Probe{Name: "it tells its role", TCP: f.text(role.TCP), Send: role.Send, HTTP: f.text(role.HTTP), Expect: role.Match}
	return &Role{Probe: probe, Leaders: role.Leaders}
}
