package render

import (
	"cmp"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"howdah.dev/howdah/internal/digest"
	"howdah.dev/howdah/internal/pack"
	"howdah.dev/howdah/internal/secret"
)

const (
	defaultTimeoutSeconds = 300
	defaultStopSeconds    = 30
	defaultObserveSeconds = 10
)

// envSeveral makes a first peer restart an instance whatever its files say. A plan tells by
// that restart whether the instance's data has yet to be converted.
const envSeveral = "HOWDAH_SEVERAL"

// filler fills in the templates of one instance, and keeps the first error.
type filler struct {
	*Context
	err error
}

func (f *filler) keep(err error) {
	if f.err == nil {
		f.err = err
	}
}

func (c *Context) instance() (Instance, error) {
	f := filler{Context: c}
	service := c.r.Service
	component := service.Components[c.Component]
	process := f.command(component.Process)
	files, _ := share(c, "files", "", func() (map[string]pack.File, error) { return service.FilesOf(c.Component), nil })
	instance := Instance{
		Ref: c.ref(), User: service.User, Software: c.Software, Dirs: c.Dirs, Data: c.Data,
		Files:    f.files(files),
		Ports:    f.ports(component.Ports),
		Env:      f.textMap(service.Env, component.Env),
		Reload:   f.optionalCommand(component.Reload),
		Validate: f.optionalCommand(component.Validate),
		LowPorts: component.LowPorts,
		Alerts:   f.alerts(component.Alerts),
		Role:     f.role(component.Role), Hooks: f.hooks(), Maintenance: c.Maintenance,
		Process: Process{
			Command:      process.Command,
			StartSeconds: process.TimeoutSeconds,
			StopSignal:   component.StopSignal,
			StopSeconds:  cmp.Or(component.StopSeconds, defaultStopSeconds),
		},
	}
	if _, converts := component.Hooks[pack.HookConvert]; converts && len(c.r.peers[c.Component]) > 1 {
		instance.Env[envSeveral] = "1"
	}
	if c.r.Upgrading {
		instance.Process.Extra = f.texts(component.UpgradeArgs)
	}
	if observe := service.Software.Observe; observe != nil {
		instance.Observe = f.observation(observe)
	}
	if init := component.Init; init != nil {
		instance.Init = &Init{Verb: init.Verb, Run: f.command(init.Run), Join: f.optionalCommand(init.Join), Evidence: init.Evidence}
	}
	for _, file := range files {
		instance.RestartForPorts = instance.RestartForPorts || file.Content != ""
	}
	for _, probe := range component.Health {
		instance.Health = append(instance.Health, Probe{
			Name: probe.Name, TCP: f.text(probe.TCP), Send: probe.Send, HTTP: f.text(probe.HTTP), Expect: probe.Expect,
		})
	}
	for _, action := range component.Setup {
		instance.Setup = append(instance.Setup, f.action(action))
	}
	return instance, f.err
}

func (f *filler) text(template string) string {
	text, err := f.expand(template)
	f.keep(err)
	return text
}

func (f *filler) texts(templates []string) []string {
	texts := make([]string, len(templates))
	for i, template := range templates {
		texts[i] = f.text(template)
	}
	return texts
}

// textMap merges its arguments, the later over the earlier.
func (f *filler) textMap(layers ...map[string]string) map[string]string {
	texts := map[string]string{}
	for _, layer := range layers {
		for key, template := range layer {
			texts[key] = f.text(template)
		}
	}
	return texts
}

// words splits as a shell would, but expands and runs nothing.
func (f *filler) words(template string) []string {
	words, err := shellquote.Split(f.text(template))
	f.keep(err)
	for i, word := range words {
		words[i] = secret.Unescape(word, secret.Shell)
	}
	return words
}

func (f *filler) command(run pack.Run) Command {
	command := Command{Command: f.texts(run.Command), TimeoutSeconds: cmp.Or(run.TimeoutSeconds, defaultTimeoutSeconds)}
	if run.Class != "" {
		command.Command = slices.Concat(f.texts(run.Launcher), f.java(run.HeapMB, run.Options), []string{run.Class}, f.texts(run.Args))
	}
	return command
}

func (f *filler) optionalCommand(run *pack.Run) *Command {
	if run == nil {
		return nil
	}
	return new(f.command(*run))
}

func (f *filler) observation(observe *pack.Observe) *Observation {
	observation := &Observation{Files: observe.File, Pattern: observe.Pattern}
	if len(observe.Command) > 0 {
		observation.Run = &Command{Command: f.texts(observe.Command), TimeoutSeconds: cmp.Or(observe.TimeoutSeconds, defaultObserveSeconds)}
	}
	return observation
}

// java puts users' options last, where they win over the pack's flags.
func (f *filler) java(heapMB, options string) []string {
	command, err := share(f.Context, "java "+heapMB, options, func() ([]string, error) {
		own := filler{Context: f.Context}
		command := own.fillJava(heapMB, options)
		return command, own.err
	})
	f.keep(err)
	return command
}

func (f *filler) fillJava(heapMB, options string) []string {
	java := f.r.Service.Java
	command := []string{path.Join(f.JavaHome, "bin", "java")}
	if heapMB != "" {
		command = append(command, "-Xmx"+f.text(heapMB)+"m")
	}
	classpath := []string{"-cp", strings.Join(f.texts(java.Classpath), ":")}
	return slices.Concat(command, f.texts(java.Flags), classpath, f.words(java.Options), f.words(options))
}

func (f *filler) ports(declared map[string]pack.Port) []Port {
	ports := slices.Grow([]Port(nil), len(declared))
	for _, name := range sortedKeys(declared) {
		number, err := f.Port(name)
		f.keep(err)
		if number == 0 {
			continue
		}
		port := Port{Name: name, Number: number, Setting: declared[name].Setting, Metrics: f.metrics(name, declared[name].Metrics)}
		if !declared[name].AllAddresses {
			_, port.IP = f.addressesOf(declared[name])
		}
		if declared[name].Web {
			endpoint, err := f.Endpoint(name)
			f.keep(err)
			port.URL = (&url.URL{Scheme: "http", Host: endpoint}).String()
		}
		ports = append(ports, port)
	}
	return ports
}

func (f *filler) files(declared map[string]pack.File) []File {
	files := slices.Grow([]File(nil), len(declared))
	for _, name := range sortedKeys(declared) {
		file := declared[name]
		sum, err := f.store(name, file)
		if err != nil {
			f.keep(fmt.Errorf("%s: %w", name, err))
		}
		activation := cmp.Or(Activation(file.Activation), ActivateByRestart)
		files = append(files, File{
			Path: name, Digest: sum, Executable: file.Executable, Activation: activation, RestartPart: f.r.restartPart(file, sum),
		})
	}
	return files
}

// restartPart is never empty for a file that has restart_when, so that a first match counts as a change.
func (r *renderer) restartPart(file pack.File, sum string) string {
	if file.RestartWhen == "" {
		return ""
	}
	key := [2]string{file.RestartWhen, sum}
	if r.restartParts[key] == "" {
		r.restartParts[key] = digest.OfJSON(r.Service.ReadAtStart(file, string(r.output.Files[sum])))
	}
	return r.restartParts[key]
}
