package pack

import "maps"

// Component is one kind of process. A host runs at most one instance of it.
type Component struct {
	// Count bounds the number of instances.
	Count Count `yaml:"count,omitempty"`
	// After lists what must be healthy before it starts: other components, or keys of uses.
	After []string `yaml:"after,omitempty"`
	// Beside names a component with each of whose instances it runs, on the same host. It starts
	// and restarts right after that instance, and cannot be placed by itself.
	Beside string `yaml:"beside,omitempty"`
	// SeveralUse lists the optional uses that it needs once it has more than one instance.
	SeveralUse []string `yaml:"several_use,omitempty"`
	// Ports lists the TCP ports that it listens on, by name.
	Ports map[string]Port `yaml:"ports,omitempty"`
	// LowPorts lets its process, checker and commands bind ports below 1024, where the agent is root.
	LowPorts bool `yaml:"low_ports,omitempty"`
	// Data asks for directories on the host's data disks.
	Data *Data `yaml:"data,omitempty"`
	// Env adds to the service's environment.
	Env map[string]string `yaml:"env,omitempty"`
	// Files adds to the service's files.
	Files map[string]File `yaml:"files,omitempty"`
	// Init prepares empty data directories, once.
	Init *Init `yaml:"init,omitempty"`
	// Process is the program. It stays in the foreground, and its timeout is the time it has to become healthy.
	Process Run `yaml:"process"`
	// StopSignal asks the process to end: TERM (the default), INT or QUIT.
	StopSignal string `yaml:"stop_signal,omitempty"`
	// StopSeconds is the time between that signal and SIGKILL: 30 unless given.
	StopSeconds int `yaml:"stop_seconds,omitempty"`
	// RestartCost says what is lost when it restarts, for plans to warn of.
	RestartCost string `yaml:"restart_cost,omitempty"`
	// Reload activates the files whose activation is reload.
	Reload *Run `yaml:"reload,omitempty"`
	// Validate is the product's own checker. It reads a copy of the new files in .Dirs.Staged, and
	// no file is replaced unless it exits with 0.
	Validate *Run `yaml:"validate,omitempty"`
	// Health lists probes that must all pass.
	Health []Probe `yaml:"health,omitempty"`
	// Setup lists what to do each time it has started or been given new files.
	Setup []Action `yaml:"setup,omitempty"`
	// Role lets followers restart before their leader.
	Role *Role `yaml:"role,omitempty"`
	// RollByRack restarts its instances a rack at a time, where they would go one by one.
	RollByRack bool `yaml:"roll_by_rack,omitempty"`
	// Hooks are by name: prepare, join, convert, handover, may_stop, may_leave, leave, rest, ready, survey,
	// preview_move, drain, confirm_move, repair, begin_upgrade or finalize_upgrade.
	Hooks map[string]Hook `yaml:"hooks,omitempty"`
	// UpgradeArgs are added to the process's arguments from the start of an upgrade until it is finalised.
	UpgradeArgs []string `yaml:"upgrade_args,omitempty"`
	// AfterGrowth names a command that is worth running once it has more instances.
	AfterGrowth string `yaml:"after_growth,omitempty"`
	// Alerts are by name.
	Alerts map[string]Alert `yaml:"alerts,omitempty"`
}

// Count says how many instances a component has.
type Count struct {
	// Min is the fewest that work.
	Min int `yaml:"min,omitempty"`
	// Max is the most, if there is a limit.
	Max int `yaml:"max,omitempty"`
	// Default lists counts, of which the first that fits the hosts is used. Without it, every host gets one.
	Default []int `yaml:"default,omitempty"`
	// Fixed forbids adding, moving or removing single instances once they hold data.
	Fixed bool `yaml:"fixed,omitempty"`
	// Quorum says that it works only while most of its instances do.
	Quorum bool `yaml:"quorum,omitempty"`
	// WithSeveral names a component. Unless that has more than one instance, this one has none.
	WithSeveral string `yaml:"with_several,omitempty"`
}

// Port is a listening port whose number is a config property.
type Port struct {
	// Setting names the property, as "type/key". The number 0 lets the system choose.
	Setting string `yaml:"setting"`
	// Web marks the port of a page that people can open.
	Web bool `yaml:"web,omitempty"`
	// Metrics is the path at which the port serves Prometheus's format.
	Metrics string `yaml:"metrics,omitempty"`
	// Internal keeps a port between peers on the host's internal address, whatever the listener class.
	Internal bool `yaml:"internal,omitempty"`
	// AllAddresses says that the program has no way to bind only one address.
	AllAddresses bool `yaml:"all_addresses,omitempty"`
}

// Data describes a component's data directories.
type Data struct {
	// EveryDisk gives it a directory on each of the host's disks, not only on the first.
	EveryDisk bool `yaml:"every_disk,omitempty"`
	// Scratch says that nothing of value is lost with the directories.
	Scratch bool `yaml:"scratch,omitempty"`
}

// Init is the step that creates a component's data from nothing.
type Init struct {
	// Verb is what the product calls it, such as format.
	Verb string `yaml:"verb"`
	// Run is the command.
	Run Run `yaml:"run"`
	// Join takes the place of Run in an instance whose peers already hold the data.
	Join *Run `yaml:"join,omitempty"`
	// Once has only one instance of a new service do Run. The others do Join once that one is healthy.
	Once bool `yaml:"once,omitempty"`
	// Evidence lists glob patterns that all match in a data directory once it is done.
	Evidence []string `yaml:"evidence"`
}

// Run is a command line: either Command, or Class with Args. No shell reads it.
type Run struct {
	// Command lists templates for the program and each of its arguments.
	Command []string `yaml:"command,omitempty"`
	// Class is a Java main class, started as the service's java section says.
	Class string `yaml:"class,omitempty"`
	// Launcher lists templates for a program that gets the JVM's command line after its own arguments, and execs it.
	Launcher []string `yaml:"launcher,omitempty"`
	// HeapMB is a template for the JVM's largest heap.
	HeapMB string `yaml:"heap_mb,omitempty"`
	// Options is a template for more arguments of the JVM, split as a shell would split them.
	Options string `yaml:"options,omitempty"`
	// Args lists templates for the class's arguments.
	Args []string `yaml:"args,omitempty"`
	// TimeoutSeconds is 300 unless given.
	TimeoutSeconds int `yaml:"timeout_seconds,omitempty"`
}

// Probe is one health check, over either TCP or HTTP.
type Probe struct {
	// Name completes "waiting until ...".
	Name string `yaml:"name"`
	// TCP is a template for a host:port to connect to.
	TCP string `yaml:"tcp,omitempty"`
	// Send is written to the TCP connection.
	Send string `yaml:"send,omitempty"`
	// HTTP is a template for a URL that must answer GET with status 200.
	HTTP string `yaml:"http,omitempty"`
	// Expect is a regular expression that the answer must match.
	Expect string `yaml:"expect,omitempty"`
}

// Action has either a Capability or a Run. It must be safe to repeat.
type Action struct {
	// Capability names logic that is built into Howdah, such as hdfs.directories.
	Capability string `yaml:"capability,omitempty"`
	// Run is a command that must exit with 0.
	Run *Run `yaml:"run,omitempty"`
	// With holds a template for each argument.
	With map[string]string `yaml:"with,omitempty"`
}

// FilesOf returns a component's files: the service's, and over them its own.
func (s *Service) FilesOf(component string) map[string]File {
	files := map[string]File{}
	maps.Copy(files, s.Files)
	maps.Copy(files, s.Components[component].Files)
	return files
}
