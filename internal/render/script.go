package render

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"howdah.dev/howdah/internal/pack"
	"howdah.dev/howdah/internal/pack/metainfo"
)

// Python is the system's own, which is the one that finds the system's Jinja2.
const Python = "/usr/bin/python3"

// Ambari's limits for a script that gives none.
const (
	scriptSeconds        = 900
	installScriptSeconds = 1800
	// scriptedStartSeconds is how long STATUS may go on saying "not running" after START has ended.
	scriptedStartSeconds = 30
)

// Script makes an instance one that Python scripts start, watch and stop, as they do under Ambari.
// It has no process of its own, and Process.Command only names the interpreter and the script.
type Script struct {
	// Service, Role and Category are as metainfo.xml spells them.
	Service  string `json:"service"`
	Role     string `json:"role"`
	Category string `json:"category"`
	// Path is that of the component's script, below the package's directory.
	Path           string `json:"path"`
	TimeoutSeconds int    `json:"timeout_seconds"`
	InstallSeconds int    `json:"install_seconds"`
	// Stack is NAME/VERSION, and Hostname is how the host appears in HostsFile.
	Stack    string `json:"stack"`
	Hostname string `json:"hostname"`
	// Packages holds those of every OS family.
	Packages []metainfo.Package `json:"packages,omitempty"`
	// Groups and Users must exist before a script runs. A new user gets the first group.
	Groups []string `json:"groups,omitempty"`
	Users  []string `json:"users,omitempty"`
}

// IsClient reports whether there is nothing to run, only files to keep up to date.
func (s *Script) IsClient() bool { return s != nil && s.Category == metainfo.Client }

// ScriptCall is a Command that one of an instance's scripts carries out.
type ScriptCall struct {
	Path string `json:"path"`
	// Command is in upper case.
	Command string `json:"command"`
	// Background lets other scripts of the host run meanwhile.
	Background bool `json:"background,omitempty"`
}

// PackageDir returns where the scripts of a scripted instance lie.
func (i *Instance) PackageDir() string { return path.Join(i.Software.Home, metainfo.PackageDir) }

// scripted renders a service that metainfo.xml describes.
func (r *renderer) scripted() error {
	files, err := r.newScriptFiles()
	if err != nil {
		return err
	}
	components := slices.Clone(r.Service.Scripted.Components)
	slices.SortFunc(components, func(a, b metainfo.Component) int {
		return strings.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name))
	})
	for _, component := range components {
		for _, c := range r.peers[strings.ToLower(component.Name)] {
			instance, err := c.scriptedInstance(component, files)
			if err != nil {
				return err
			}
			r.output.Instances = append(r.output.Instances, instance)
		}
	}
	r.scriptedCommands(components)
	return nil
}

func (c *Context) scriptedInstance(component metainfo.Component, files *scriptFiles) (instance Instance, err error) {
	definition := c.r.Service.Scripted
	instance = Instance{Ref: c.ref(), User: c.r.Service.User, Software: c.Software, Dirs: c.Dirs, Maintenance: c.Maintenance}
	instance.Script = &Script{
		Service: definition.Name, Role: component.Name, Category: cmp.Or(component.Category, metainfo.Master),
		Path: component.Script.Path, TimeoutSeconds: cmp.Or(component.Script.TimeoutSeconds, scriptSeconds),
		InstallSeconds: max(component.Script.TimeoutSeconds, installScriptSeconds),
		Stack:          c.r.Surroundings.Stack, Hostname: c.Host.Address, Packages: definition.Packages,
	}
	instance.Script.Groups, instance.Script.Users = c.accounts()
	instance.Process = Process{Command: []string{Python, path.Join(instance.PackageDir(), component.Script.Path)}, StartSeconds: scriptedStartSeconds}
	if c.JavaHome != "" {
		instance.Env = map[string]string{"JAVA_HOME": c.JavaHome}
	}
	instance.Files, err = files.of(c, instance.Script.IsClient())
	return instance, err
}

// accounts returns those that Ambari's stack hooks would create: the values of the properties that are typed so.
func (c *Context) accounts() (groups, users []string) {
	definition := c.r.Service.Scripted
	add := func(names []string, property string) []string {
		if name, _ := c.Config(property); !slices.Contains(names, strings.TrimSpace(name)) && strings.TrimSpace(name) != "" {
			return append(names, strings.TrimSpace(name))
		}
		return names
	}
	groups = add(groups, pack.ClusterEnv+"/user_group")
	if definition.Check.Path != "" {
		users = add(users, pack.ClusterEnv+"/smokeuser")
	}
	for _, configType := range c.r.configTypes {
		for _, property := range definition.Config[configType].Properties {
			if slices.Contains(property.Types, "USER") {
				users = add(users, configType+"/"+property.Name)
			} else if slices.Contains(property.Types, "GROUP") {
				groups = add(groups, configType+"/"+property.Name)
			}
		}
	}
	return groups, users
}

func scriptCommand(script, fallback metainfo.Script, name string, background *bool) Command {
	return Command{
		Script:         &ScriptCall{Path: cmp.Or(script.Path, fallback.Path), Command: strings.ToUpper(name), Background: background != nil && *background},
		TimeoutSeconds: cmp.Or(script.TimeoutSeconds, fallback.TimeoutSeconds, scriptSeconds),
	}
}

// scriptedCommands offers each component's. A name that several have becomes COMPONENT.NAME.
func (r *renderer) scriptedCommands(components []metainfo.Component) {
	byName := map[string][]ServiceCommand{}
	offer := func(component string, run Command, offered ServiceCommand) {
		offered.Component, offered.AnyParameters, offered.Runs = strings.ToLower(component), true, map[string]Command{}
		for _, peer := range r.peers[offered.Component] {
			offered.Runs[peer.Host.Name] = run
		}
		byName[run.Script.Command] = append(byName[run.Script.Command], offered)
	}
	for _, component := range components {
		own := map[string]bool{}
		for _, command := range component.Commands {
			own[strings.ToUpper(command.Name)] = true
			offer(component.Name, scriptCommand(command.Script, component.Script, command.Name, command.Background), ServiceCommand{Title: "run the pack's custom command"})
		}
		if !own[metainfo.Configure] {
			offer(component.Name, scriptCommand(component.Script, metainfo.Script{}, metainfo.Configure, nil), ServiceCommand{Title: "write its files again, and restart nothing"})
		}
		if again := scriptCommand(component.Script, metainfo.Script{}, metainfo.Install, nil); !own[metainfo.Install] {
			again.TimeoutSeconds = max(again.TimeoutSeconds, installScriptSeconds)
			offer(component.Name, again, ServiceCommand{Title: "run its installation again", Confirm: "The script may replace software and data that are in use."})
		}
	}
	definition, on := r.Service.Scripted, r.checkedOn(components)
	if on != "" {
		for _, command := range definition.Commands {
			offer(on, scriptCommand(command.Script, definition.Check, command.Name, command.Background), ServiceCommand{Title: "run the pack's custom command", Anywhere: true})
		}
	}
	r.output.Commands = map[string]ServiceCommand{}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		for _, command := range byName[name] {
			if len(byName[name]) == 1 {
				r.output.Commands[name] = command
			} else {
				r.output.Commands[strings.ToUpper(command.Component)+"."+name] = command
			}
		}
	}
	if on == "" || definition.Check.Path == "" {
		return
	}
	var checks []Check
	for _, peer := range r.peers[on][:min(len(r.peers[on]), 1+mostSpares)] {
		checks = append(checks, Check{On: peer.ref(), Title: "run " + definition.Check.Path, Run: scriptCommand(definition.Check, metainfo.Script{}, metainfo.ServiceCheck, nil)})
	}
	r.output.Check = &checks[0]
	r.output.Check.Spares = append(r.output.Check.Spares, checks[1:]...)
}

// checkedOn returns the component on whose hosts the service's own scripts run: a client, where there is one.
func (r *renderer) checkedOn(components []metainfo.Component) string {
	for _, category := range []string{metainfo.Client, metainfo.Master, metainfo.Slave, ""} {
		for _, component := range components {
			if name := strings.ToLower(component.Name); component.Category == category && len(r.peers[name]) > 0 {
				return name
			}
		}
	}
	return ""
}
