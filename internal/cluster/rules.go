package cluster

import (
	"cmp"

	"howdah.dev/howdah/internal/alert"
	"howdah.dev/howdah/internal/pack"
)

// rules is what a pack says about changing one component. It is stored with the cluster,
// so that work which renders nothing needs no definition.
type rules struct {
	Quorum bool `json:"quorum,omitempty"`
	ByRack bool `json:"by_rack,omitempty"`
	// Roles means that one instance leads.
	Roles       bool   `json:"roles,omitempty"`
	Beside      string `json:"beside,omitempty"`
	RestartCost string `json:"restart_cost,omitempty"`
	// Hooks are by name.
	Hooks  map[string]hookRule `json:"hooks,omitempty"`
	Alerts []alert.Rule        `json:"alerts,omitempty"`
}

type hookRule struct {
	// In is the component in which it runs.
	In    string `json:"in"`
	Title string `json:"title"`
}

func rulesOf(definition *pack.Service) map[string]rules {
	all := map[string]rules{}
	for name, component := range definition.Components {
		own := rules{
			Quorum: component.Count.Quorum, ByRack: component.RollByRack, Beside: component.Beside, Roles: component.Role != nil,
			RestartCost: component.RestartCost, Hooks: map[string]hookRule{}, Alerts: alertRules(component.Alerts),
		}
		for hook, declared := range component.Hooks {
			own.Hooks[hook] = hookRule{In: cmp.Or(declared.In, name), Title: declared.Title}
		}
		all[name] = own
	}
	return all
}

func (r rules) has(hook string) bool { return r.Hooks[hook].In != "" }
