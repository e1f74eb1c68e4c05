// Package render turns a service's definition, its config and the facts of a
// cluster into files, processes and a discovery record. It is pure: it reads no
// clock, file or network, and the same input always gives the same output.
package render

import (
	"fmt"
	"maps"
	"slices"
	"text/template/parse"

	"howdah.dev/howdah/internal/pack"
	"howdah.dev/howdah/internal/topology"
)

// Config holds users' values by config type and key. They are text, never templates.
type Config map[string]map[string]string

// Set gives a key a value, and makes whichever maps are missing.
func (c *Config) Set(configType, key, value string) {
	if *c == nil {
		*c = Config{}
	}
	if (*c)[configType] == nil {
		(*c)[configType] = map[string]string{}
	}
	(*c)[configType][key] = value
}

// Record is a discovery record: what a client needs to reach a service.
type Record map[string]string

// Input is all that the rendering of one service depends on.
type Input struct {
	Cluster string
	Service *pack.Service
	Config  Config
	// Members lists each component's instances, in the order of their IDs.
	Members map[string][]Member
	// Former lists, for each component that has a leave hook, the hosts that have left it.
	Former map[string][]Former
	// Upgrading lasts from the start of an upgrade until it is finalised or taken back.
	Upgrading bool
	Racks     topology.Table
	// RackMoves counts the changes that gave a host of the cluster another rack.
	RackMoves int
	// Records holds the records that the service uses, by the keys of its Uses.
	Records map[string]Record
	// Front, if set, takes the place of every instance's address in the record.
	Front Front
	// Surroundings are for a service that has scripts.
	Surroundings Surroundings
	// AnyRecord, if set, is the value of every key of a record that the service may use
	// and that Records lacks. It lets a pack be tried without the services that it uses.
	AnyRecord string
}

// Front is a fixed address, such as a load balancer's, that leads to a service.
type Front struct {
	Address string
	// Ports gives, by a port's name, the number at the front where it is not the service's own.
	Ports map[string]int
}

// Member is the place that a runtime has chosen for one instance.
type Member struct {
	// ID tells the instance from the component's others, and never changes.
	ID int
	// Alias, if set, is what its peers and clients must call it.
	Alias    string
	Host     Host
	Dirs     Dirs
	Data     []DataDir
	Software Software
	JavaHome string
	// Maintenance means that an operator is at work on its host.
	Maintenance bool
	// Overrides take precedence over the service's Config.
	Overrides Config
	// PortStandIns holds, by a port's name, text to write for a number that only the runtime will know.
	PortStandIns map[string]string
}

// Host is the machine or pod of an instance.
type Host struct {
	Name string
	// Address is the name or IP by which others reach it, and IP is the one to bind.
	// They follow the service's listener class.
	Address, IP string
	// InternalAddress and InternalIP are for internal ports. Where empty, they are Address and IP.
	InternalAddress, InternalIP string
	// CanonicalName is what a JVM calls it.
	CanonicalName string
	Rack          string
	MemoryMB      int
	CPUs          int
}

// Output is a rendered service.
type Output struct {
	// Instances are ordered by component and ID.
	Instances []Instance
	Record    Record
	// Check runs in the first instance of the component that the pack names.
	Check *Check
	// Commands are by name.
	Commands map[string]ServiceCommand
	// Files holds the content of every file of Instances, by digest.
	Files map[string][]byte
	// Conflicts lists users' values that are for keys that the pack sets.
	Conflicts []Conflict
}

// Check is a service's test of itself.
type Check struct {
	On    Ref     `json:"on"`
	Title string  `json:"title"`
	Run   Command `json:"run"`
	// Spares are the same check in further instances, for when this one's host is down.
	Spares []Check `json:"spares,omitempty"`
}

const mostSpares = 2

// ServiceCommand is work that an operator can ask of a service.
type ServiceCommand struct {
	Title      string                    `json:"title"`
	Component  string                    `json:"component"`
	Anywhere   bool                      `json:"anywhere,omitempty"`
	Parameters map[string]pack.Parameter `json:"parameters,omitempty"`
	// AnyParameters means that it takes whichever it is given, as a script's commandParams.
	AnyParameters bool   `json:"any_parameters,omitempty"`
	Confirm       string `json:"confirm,omitempty"`
	// Runs holds the command line for each host of the component.
	Runs map[string]Command `json:"runs"`
}

// Conflict is a key that both a user and the pack have set.
type Conflict struct {
	ConfigType, Key string
	Hint            string
}

func (o *Output) addConflict(conflict Conflict) {
	if !slices.Contains(o.Conflicts, conflict) {
		o.Conflicts = append(o.Conflicts, conflict)
	}
}

type renderer struct {
	Input
	output *Output
	// published is the Front while the record is rendered. Instances never see it.
	published Front
	// own is the service's record while its client is rendered.
	own Record
	// service is the context of what belongs to no single host.
	service *Context
	peers   map[string][]*Context
	// configTypes lists the service's, in order.
	configTypes []string
	// hasSecrets is false if the input holds no token, so that the output need not be searched.
	hasSecrets bool
	// The rest is worked out once, so that the cost grows linearly with hosts.
	shared       map[[2]string]string
	inherited    map[string]entries
	least        map[[2]string]int
	restartParts map[[2]string]string
	lists        map[[2]string][]string
	alike        map[likeness]common
	forms        map[*parse.Tree]templateForm
}

func newRenderer(input Input, published Front) *renderer {
	r := &renderer{
		Input:        input,
		output:       &Output{Record: Record{}, Files: map[string][]byte{}},
		published:    published,
		peers:        map[string][]*Context{},
		hasSecrets:   input.holdsToken(),
		shared:       map[[2]string]string{},
		inherited:    map[string]entries{},
		least:        map[[2]string]int{},
		restartParts: map[[2]string]string{},
		lists:        map[[2]string][]string{},
		alike:        map[likeness]common{},
		forms:        map[*parse.Tree]templateForm{},
	}
	r.configTypes = slices.Sorted(maps.Keys(input.Service.Config))
	r.service = r.newContext(pack.Clients, nil)
	for component, members := range input.Members {
		for i := range members {
			r.peers[component] = append(r.peers[component], r.newContext(component, &members[i]))
		}
	}
	return r
}

// Dot returns the context of a component's templates, so that they can be tried one by one.
// The component of the record is pack.Clients. Its member is nil, as is that of a shared file.
func Dot(input Input, component string, member *Member) *Context {
	return newRenderer(input, Front{}).newContext(component, member)
}

// OnlyRecord renders none of a service's instances.
func OnlyRecord(input Input) (*Output, error) {
	r := newRenderer(input, Front{})
	return r.output, r.record()
}

// Service renders every instance of a service, and its record.
func Service(input Input) (*Output, error) {
	r := newRenderer(input, Front{})
	draw := r.described
	if input.Service.Scripted != nil {
		draw = r.scripted
	}
	if err := draw(); err != nil {
		return nil, err
	}
	if r.hasSecrets {
		r.output.listSecrets()
	}
	return r.output, nil
}

// described renders a service that service.yaml describes.
func (r *renderer) described() error {
	for _, component := range slices.Sorted(maps.Keys(r.peers)) {
		if err := r.instances(component); err != nil {
			return err
		}
	}
	if err := r.record(); err != nil {
		return err
	}
	if err := r.check(); err != nil {
		return fmt.Errorf("cannot render the check of %s: %w", r.Service.Name, err)
	}
	for _, name := range slices.Sorted(maps.Keys(r.Service.Commands)) {
		if err := r.command(name); err != nil {
			return fmt.Errorf("cannot render the command %s of %s: %w", name, r.Service.Name, err)
		}
	}
	return nil
}

func (r *renderer) record() error {
	context := r.service
	if r.Front.Address != "" {
		fronted := newRenderer(r.Input, r.Front)
		fronted.output, context = r.output, fronted.service
	}
	for _, key := range slices.Sorted(maps.Keys(r.Service.Record)) {
		content, err := context.content(r.Service.Record[key])
		if err != nil {
			return fmt.Errorf("cannot render %s in the record of %s: %w", key, r.Service.Name, err)
		}
		r.output.Record[key] = string(content)
	}
	return nil
}

func (r *renderer) check() error {
	check := r.Service.Check
	if check == nil || len(r.peers[check.On]) == 0 {
		return nil
	}
	var checks []Check
	for _, peer := range r.peers[check.On][:min(len(r.peers[check.On]), 1+mostSpares)] {
		f := filler{Context: peer}
		if checks = append(checks, Check{On: f.ref(), Title: check.Title, Run: f.command(check.Run)}); f.err != nil {
			return f.err
		}
	}
	r.output.Check = &checks[0]
	r.output.Check.Spares = append(r.output.Check.Spares, checks[1:]...)
	return nil
}

func (r *renderer) command(name string) error {
	declared := r.Service.Commands[name]
	command := ServiceCommand{
		Title: declared.Title, Component: declared.On, Anywhere: declared.Anywhere, Parameters: declared.Parameters, Confirm: declared.Confirm, Runs: map[string]Command{},
	}
	for _, peer := range r.peers[declared.On] {
		f := filler{Context: peer}
		if command.Runs[peer.Host.Name] = f.command(declared.Run); f.err != nil {
			return f.err
		}
	}
	if r.output.Commands == nil {
		r.output.Commands = map[string]ServiceCommand{}
	}
	r.output.Commands[name] = command
	return nil
}
