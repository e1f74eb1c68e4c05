// Package layout works out what a cluster file means on a set of hosts: where each
// component runs, from which software, and with which files. It changes nothing.
package layout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"howdah.dev/howdah/internal/cluster/spec"
	"howdah.dev/howdah/internal/discovery"
	"howdah.dev/howdah/internal/pack"
	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/internal/software"
	"howdah.dev/howdah/internal/store"
	"howdah.dev/howdah/internal/suggest"
	"howdah.dev/howdah/internal/wire"
	"howdah.dev/howdah/internal/yamlfile"
)

// Choices are the decisions that a cluster keeps from one apply to the next.
// They are stored, so the JSON form may only gain fields.
type Choices struct {
	// Stack is empty until the cluster exists.
	Stack string `json:"stack"`
	// Definitions tells what each service was rendered from. It binds no later layout.
	Definitions map[string]store.Entry `json:"definitions"`
	// Hosts lists where each component runs, by Key.
	Hosts map[string][]string `json:"hosts"`
	// IDs holds, by Key, every host that has ever run the component. A host's ID is
	// its position from 1, so no ID is reused and a returning host finds its data valid.
	// An empty entry is a retired ID, whose host gets a new one if it returns.
	IDs map[string][]string `json:"ids"`
	// Addresses holds, by Key, the last address of every host that has run a component with a leave hook.
	Addresses map[string]map[string]render.Former `json:"addresses,omitempty"`
	// RackMoves counts the applies that gave a host another rack.
	RackMoves int `json:"rack_moves,omitempty"`
	// Claims are by name.
	Claims map[string]Claim `json:"claims,omitempty"`
}

// Key names a component within a cluster.
func Key(service, component string) string { return service + "/" + component }

// World is what a layout depends on besides the file.
type World struct {
	// View gives every definition, from one snapshot of the store.
	View *store.View
	// Facts describe every host that has joined.
	Facts map[string]wire.Facts
	// Previous is what the last apply chose.
	Previous Choices
	// Racks gives the rack that each host has had so far.
	Racks map[string]string
	// Occupied means that the cluster has services, which tie it to its stack.
	Occupied bool
	// Initialised tells, by Key, whether a component holds data.
	Initialised map[string]bool
	// Alone holds, by Key, the components with a convert hook that have never run with a peer.
	Alone map[string]bool
	// Maintenance holds the hosts that are in maintenance.
	Maintenance map[string]bool
	// Upgrading reports whether a service that is given this software is in an upgrade. It may be nil.
	Upgrading func(service string, software render.Software) bool
	// Others are the instances of other clusters, whose ports are taken.
	Others []render.Instance
	// Secrets gives the ID of each value that the cluster has, by the secret's name.
	Secrets map[string]string
	// Lookup finds another cluster's record. Its error is fit to show.
	Lookup   func(discovery.Name) (Published, error)
	Claimers discovery.Claimers
	// Released lists the claims that have left the file, but have not been deleted yet.
	Released []ReleasedClaim
	// Made holds, by a claim's ID, the digest of the record under which it was created.
	Made map[string]string
}

// Layout is a cluster as it should be.
type Layout struct {
	Choices Choices
	// Services come after those whose records they use.
	Services []*Service
	// Origins says where to get cached software, by its key.
	Origins map[string]software.Origin
	// Records holds all of the cluster's own, by name.
	Records map[string]Published
	// Imports holds the digest of each record of another cluster that was read, by its full name.
	Imports map[string]string
	// Secrets is the World's, with new IDs for the names in Generated. The caller must give those values.
	Secrets   map[string]string
	Generated []string
	// Warnings are about things that work, but may not be meant.
	Warnings []string
}

// Service is one service of a layout.
type Service struct {
	Name       string
	Definition *pack.Service
	// Reads lists the records that it uses, and Uses names the service behind each, where that is in this cluster.
	Reads []discovery.Name
	Uses  map[string]string
	// Members lists the hosts of each group, by its name.
	Members map[string][]string
	// Waits are those of its commands.
	Waits []Wait
	// Input is what Output was rendered from.
	Input render.Input
	*render.Output

	spec    spec.Service
	sources map[string]*source
	// at is where the file describes it, perhaps under a misspelled name.
	at yamlfile.Place
	// broken means that a mistake has been reported which keeps it from being rendered.
	broken bool
}

type builder struct {
	World
	Layout
	file     *spec.File
	sketch   bool
	services map[string]*Service
	// guessed holds, by Key, the components that were placed in spite of a mistake.
	guessed map[string]bool
	// unusable holds the services that are left out, because their definitions were refused.
	unusable map[string]bool
	// sources holds the cluster's own records, by name.
	sources map[string]*source
}

// Build lays out a cluster. It goes on past mistakes in the file as far as it can,
// and returns them all, as yamlfile.Problems.
func Build(ctx context.Context, file *spec.File, world World) (*Layout, error) {
	built, err := build(ctx, file, world, false)
	if err != nil {
		return nil, err
	}
	return built, nil
}

// Sketch is Build without the instances, whose rendering is most of its work. It returns what it has
// along with the mistakes, and misses those that only rendering finds.
func Sketch(ctx context.Context, file *spec.File, world World) (*Layout, error) {
	return build(ctx, file, world, true)
}

func build(ctx context.Context, file *spec.File, world World, sketch bool) (*Layout, error) {
	if !file.Parsed() {
		return nil, file.Err()
	}
	b := &builder{World: world, file: file, sketch: sketch, services: map[string]*Service{}, guessed: map[string]bool{}, unusable: map[string]bool{}}
	b.Origins, b.Records, b.Imports, b.sources = map[string]software.Origin{}, map[string]Published{}, map[string]string{}, map[string]*source{}
	b.Choices = Choices{
		Stack: b.chooseStack(), Definitions: map[string]store.Entry{},
		Hosts: map[string][]string{}, IDs: map[string][]string{}, Addresses: map[string]map[string]render.Former{}, Claims: map[string]Claim{},
	}
	maps.Copy(b.Choices.IDs, world.Previous.IDs)

	b.assignRacks()
	b.checkHosts()
	if err := b.findDefinitions(ctx); err != nil {
		return nil, err
	}
	b.findSecrets()
	b.findRecords()
	b.orderServices()
	b.place()
	b.warnOfIdleHosts()
	b.checkAddresses()
	racks := file.Topology(b.namesOf)
	var failures []error
	b.deriveClaims()
	for _, service := range b.Services {
		failures = append(failures, b.render(service, racks))
		b.deriveClaims()
	}
	failures = append(failures, b.renderScripted())
	for name, own := range b.sources {
		b.Records[name] = own.Published
	}
	b.checkPorts()
	// A template that fails is most likely the echo of a mistake in the file.
	return &b.Layout, cmp.Or(file.Err(), errors.Join(failures...))
}

func (b *builder) warn(format string, args ...any) {
	b.Warnings = append(b.Warnings, fmt.Sprintf(format, args...))
}

// spellings returns the key under which a mapping of the file gives each valid name, and
// reports its other keys. A misspelled one still stands for the name that was meant,
// so what lies below it is checked too, and nothing is missed for its absence.
func spellings[G, V any](given map[string]G, valid map[string]V, at yamlfile.Place, complaint string) map[string]string {
	written, names := map[string]string{}, sortedKeys(valid)
	for _, key := range sortedKeys(given) {
		switch {
		case slices.Contains(names, key):
			written[key] = key
		case spec.MeansKerberos(key):
			at.At(key).Errorf("%s", spec.NoKerberos)
		default:
			at.At(key).Errorf("%s %q%s", complaint, key, suggest.Hint(key, names))
			if meant := suggest.Meant(key, names); meant != "" && written[meant] == "" {
				written[meant] = key
			}
		}
	}
	return written
}

func sortedKeys[T any](m map[string]T) []string { return slices.Sorted(maps.Keys(m)) }
