package pack

import (
	"regexp"
	"slices"

	"howdah.dev/howdah/internal/yamlfile"
)

func (v validator) component(at yamlfile.Place, name string, component Component) {
	v.identifier(at, name)
	if name == Clients {
		at.Errorf("%q stands for the record, and cannot name a component", Clients)
	}
	v.placement(at, name, component)
	v.lifecycle(at, component)
	v.monitoring(at, component)
	for _, earlier := range component.After {
		if _, isUse := v.Uses[earlier]; !isUse {
			known(at.At("after"), "component", earlier, v.Components)
		}
	}
	if v.startsAfter(name, name, map[string]bool{}) {
		at.At("after").Errorf("%s would have to start after itself", name)
	}
	for portName, port := range component.Ports {
		if property, _ := v.Property(port.Setting); property.Type != TypePort || property.Default == "" {
			at.At("ports", portName).Errorf("%q must name a property of type port with a default, as type/key", port.Setting)
		}
	}
	v.templateMap(at.At("env"), component.Env)
	v.files(at.At("files"), component.Files)
	v.run(at.At("process"), component.Process)
	oneOf(at.At("stop_signal"), "signal", component.StopSignal, "TERM", "INT", "QUIT")
	if component.Reload != nil {
		v.run(at.At("reload"), *component.Reload)
	}
	if component.Validate != nil {
		v.run(at.At("validate"), *component.Validate)
	}
	for path, file := range v.FilesOf(name) {
		if file.Activation == "reload" && component.Reload == nil {
			at.Errorf("%s is activated by reload, so %s needs a reload command", path, name)
		}
	}
	if component.Init != nil {
		v.init(at.At("init"), component)
	}
	for i, probe := range component.Health {
		v.probe(at.At("health", i), probe)
	}
	for i, action := range component.Setup {
		v.action(at.At("setup", i), action)
	}
}

func (v validator) action(at yamlfile.Place, action Action) {
	switch {
	case at.Flawed():
	case (action.Capability == "") == (action.Run == nil):
		at.Errorf("give either a capability or a run")
	case action.Run != nil && len(action.With) > 0:
		at.At("with").Errorf("with goes with a capability, not with a run")
	}
	v.templateMap(at.At("with"), action.With)
	if action.Run != nil {
		v.run(at.At("run"), *action.Run)
	}
}

func (v validator) startsAfter(component, other string, seen map[string]bool) bool {
	if seen[component] {
		return false
	}
	seen[component] = true
	first := v.Components[component].After
	if beside := v.Components[component].Beside; beside != "" && v.Components[beside].Beside == "" {
		first = append(slices.Clip(first), beside)
	}
	return slices.ContainsFunc(first, func(earlier string) bool {
		return earlier == other || v.startsAfter(earlier, other, seen)
	})
}

func (v validator) run(at yamlfile.Place, run Run) {
	switch {
	case at.Flawed():
	case (run.Class == "") == (len(run.Command) == 0):
		at.Errorf("give either a command or a class")
	case run.Class != "" && v.Java == nil:
		at.At("class").Errorf("a class needs the service's java section")
	case run.Class == "" && (len(run.Args) > 0 || given(run.HeapMB, run.Options) > 0):
		at.Errorf("args, heap_mb and options go with a class, not with a command")
	case run.Class == "" && len(run.Launcher) > 0:
		at.At("launcher").Errorf("a launcher goes with a class, not with a command")
	}
	v.templateList(at.At("launcher"), run.Launcher)
	v.templateList(at.At("command"), run.Command)
	v.templateList(at.At("args"), run.Args)
	v.templateMap(at, map[string]string{"heap_mb": run.HeapMB, "options": run.Options})
}

func (v validator) probe(at yamlfile.Place, probe Probe) {
	if probe.Name == "" || given(probe.TCP, probe.HTTP) != 1 {
		at.Errorf("a probe needs a name, and either tcp or http")
	}
	if _, err := regexp.Compile(probe.Expect); err != nil {
		at.At("expect").Errorf("%v", err)
	}
	v.templateMap(at, map[string]string{"tcp": probe.TCP, "http": probe.HTTP})
}
