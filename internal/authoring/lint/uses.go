package lint

import (
	"cmp"
	"slices"

	"howdah.dev/howdah/internal/pack"
	"howdah.dev/howdah/internal/yamlfile"
)

// source is a template and the place where it is written.
type source struct {
	text string
	at   yamlfile.Place
	// file is set if the template is a file of its own, which is named at that place.
	file string
}

// stage says for what a template is filled in. The zero stage is for one that may never be.
type stage struct {
	component string
	onHost    bool
}

// onClient is the stage of the client, whose host is a user's machine.
var onClient = stage{pack.Clients, true}

type use struct {
	source
	stage
	condition
}

// condition is the group of settings that a template belongs to, and the stage on which its when is judged.
type condition struct {
	group  string
	judged stage
}

// collector lists templates that are filled in on one stage.
type collector struct {
	*linter
	stage
	condition
	found *[]use
}

// uses lists every template of the service, once for each stage that it has.
func (l *linter) uses() []use {
	c := collector{linter: l, found: new([]use)}
	c.java()
	for _, name := range sortedKeys(l.service.Settings) {
		c.settings(name)
	}
	for _, name := range l.properties() {
		c.template(l.defaultOf(name))
	}
	for _, name := range sortedKeys(l.service.Components) {
		c.on(stage{name, true}).instance()
	}
	for _, key := range sortedKeys(l.service.Record) {
		c.on(stage{pack.Clients, false}).file(l.root.At("record", key), l.service.Record[key])
	}
	if check := l.service.Check; check != nil {
		c.on(stage{check.On, true}).run(l.root.At("check", "run"), check.Run)
	}
	for _, name := range sortedKeys(l.service.Commands) {
		command := l.service.Commands[name]
		c.on(stage{command.On, true}).run(l.root.At("commands", name, "run"), command.Run)
	}
	if l.service.Client != nil {
		c.on(onClient).client(l.root.At("client"), l.service.Client)
	}
	return *c.found
}

// properties returns the full names of the service's properties.
func (l *linter) properties() []string {
	var names []string
	for configType, declared := range l.service.Config {
		for key := range declared.Properties {
			names = append(names, configType+"/"+key)
		}
	}
	slices.Sort(names)
	return names
}

func (l *linter) defaultOf(name string) source {
	property, _ := l.service.Property(name)
	configType, key := split(name)
	return source{text: property.Default, at: l.root.At("config", configType, "properties", key, "default")}
}

func (c collector) on(other stage) collector {
	c.stage = other
	return c
}

func (c collector) template(template source) {
	if template.text != "" {
		*c.found = append(*c.found, use{template, c.stage, c.condition})
	}
}

func (c collector) list(at yamlfile.Place, texts []string) {
	for i, text := range texts {
		c.template(source{text: text, at: at.At(i)})
	}
}

func (c collector) values(at yamlfile.Place, texts map[string]string) {
	for _, key := range sortedKeys(texts) {
		c.template(source{text: texts[key], at: at.At(key)})
	}
}

func (c collector) instance() {
	component, at := c.service.Components[c.component], c.root.At("components", c.component)
	c.values(c.root.At("env"), c.service.Env)
	c.values(at.At("env"), component.Env)
	if observe := c.service.Software.Observe; observe != nil {
		c.list(c.root.At("software", "observe", "command"), observe.Command)
	}
	files := c.service.FilesOf(c.component)
	for _, name := range sortedKeys(files) {
		place := c.root.At("files", name)
		if _, own := component.Files[name]; own {
			place = at.At("files", name)
		}
		c.on(stage{c.component, !files[name].Shared}).file(place, files[name])
	}
	c.run(at.At("process"), component.Process)
	if component.Init != nil {
		c.run(at.At("init", "run"), component.Init.Run)
		c.optionalRun(at.At("init", "join"), component.Init.Join)
	}
	c.optionalRun(at.At("reload"), component.Reload)
	c.optionalRun(at.At("validate"), component.Validate)
	c.list(at.At("upgrade_args"), component.UpgradeArgs)
	if role := component.Role; role != nil {
		c.values(at.At("role"), map[string]string{"tcp": role.TCP, "http": role.HTTP})
	}
	for i, probe := range component.Health {
		c.values(at.At("health", i), map[string]string{"tcp": probe.TCP, "http": probe.HTTP})
	}
	for _, name := range sortedKeys(component.Alerts) {
		alert := component.Alerts[name]
		c.values(at.At("alerts", name), map[string]string{"tcp": alert.TCP, "http": alert.HTTP, "above": alert.Above})
	}
	for i, action := range component.Setup {
		c.action(at.At("setup", i), action)
	}
	for _, name := range sortedKeys(component.Hooks) {
		hook := component.Hooks[name]
		c.on(stage{cmp.Or(hook.In, c.component), true}).action(at.At("hooks", name), hook.Action)
	}
}

func (c collector) action(at yamlfile.Place, action pack.Action) {
	c.values(at.At("with"), action.With)
	c.optionalRun(at.At("run"), action.Run)
}

func (c collector) optionalRun(at yamlfile.Place, run *pack.Run) {
	if run != nil {
		c.run(at, *run)
	}
}

func (c collector) client(at yamlfile.Place, client *pack.Client) {
	c.values(at.At("env"), client.Env)
	for _, name := range sortedKeys(client.Programs) {
		c.run(at.At("programs", name), client.Programs[name])
	}
	for _, name := range sortedKeys(client.Files) {
		c.file(at.At("files", name), client.Files[name])
	}
}

func (c collector) run(at yamlfile.Place, run pack.Run) {
	c.checkProgram(at.At("command"), run.Command)
	c.checkProgram(at.At("launcher"), run.Launcher)
	c.list(at.At("command"), run.Command)
	c.list(at.At("launcher"), run.Launcher)
	c.list(at.At("args"), run.Args)
	c.values(at, map[string]string{"heap_mb": run.HeapMB, "options": run.Options})
	if run.Class != "" {
		c.java()
	}
}

func (c collector) java() {
	if java, at := c.service.Java, c.root.At("java"); java != nil {
		c.list(at.At("classpath"), java.Classpath)
		c.list(at.At("flags"), java.Flags)
		c.template(source{text: java.Options, at: at.At("options")})
	}
}

func (c collector) file(at yamlfile.Place, file pack.File) {
	c.template(source{text: file.Text, at: at.At("text")})
	c.template(source{text: string(c.read(file.Template, pack.LargestFile)), at: at.At("template"), file: file.Template})
	c.values(at.At("fill"), file.Fill)
	configType := c.service.Config[file.Config]
	for _, key := range sortedKeys(configType.Properties) {
		if configType.Reaches(key, c.component) {
			c.template(c.defaultOf(file.Config + "/" + key))
		}
	}
	for _, name := range file.Settings {
		c.settings(name)
	}
}

func (c collector) settings(name string) {
	group, at := c.service.Settings[name], c.root.At("settings", name, "values")
	c.template(source{text: group.When, at: c.root.At("settings", name, "when")})
	if group.When != "" {
		c.condition = condition{name, c.stage}
	}
	if group.Each != "" {
		c = c.on(stage{group.Each, true})
	}
	c.values(at, group.Values)
	for _, key := range sortedKeys(group.Values) {
		c.template(source{text: key, at: at.At(key)})
	}
}
