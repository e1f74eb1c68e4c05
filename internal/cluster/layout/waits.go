package layout

import (
	"slices"
	"strings"

	"howdah.dev/howdah/internal/pack/metainfo"
)

// Command is one of metainfo's, for the component with a Key or for the check of a service.
type Command struct {
	Subject string `json:"subject"`
	Name    string `json:"name"`
}

// Wait has one command come after another, where an operation has both. It is stored.
type Wait struct {
	Command Command `json:"command"`
	For     Command `json:"for"`
	// Implied means that no pack asks for it, so it gives way to those that one does.
	Implied bool `json:"implied,omitempty"`
}

// findWaits turns the order that scripted services ask for into waits of the cluster's own components.
func (b *builder) findWaits() {
	var rules []metainfo.Rule
	subjects := b.roles()
	for _, service := range b.Services {
		if scripted := service.Definition.Scripted; scripted != nil {
			rules = append(rules, scripted.Order...)
		}
		subjects[metainfo.CheckRole(service.Name)] = service.Name
	}
	order := metainfo.MergeOrder(rules, func(role string) bool { return len(b.Choices.Hosts[subjects[role]]) > 1 })
	add := func(wait Wait) {
		name, _, _ := strings.Cut(wait.Command.Subject, "/")
		if service := b.services[name]; !slices.Contains(service.Waits, wait) {
			service.Waits = append(service.Waits, wait)
		}
	}
	for _, role := range sortedKeys(subjects) {
		for _, command := range []string{metainfo.Install, metainfo.Start, metainfo.Restart, metainfo.Stop, metainfo.ServiceCheck} {
			for _, earlier := range order.Of(role, command) {
				own, other := subjects[role], subjects[earlier.Role]
				if other == "" || other == own {
					continue
				}
				add(Wait{Command: Command{own, command}, For: Command{other, earlier.Command}})
				if command == metainfo.Start && earlier.Command == metainfo.Start && strings.Contains(own, "/") {
					add(Wait{Command: Command{other, metainfo.Stop}, For: Command{own, metainfo.Stop}, Implied: true})
				}
			}
		}
	}
}
