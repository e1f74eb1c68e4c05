package render

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"howdah.dev/howdah/internal/digest"
	"howdah.dev/howdah/internal/pack"
	"howdah.dev/howdah/internal/secret"
)

// The files of a scripted instance. The agent makes each script's command JSON from them.
const (
	// HostsFile holds clusterHostInfo, and FinalFile the final keys by config type.
	HostsFile = "hosts.json"
	FinalFile = "final.json"
	// A config type is a JSON object in which a value of several lines is a list of those, for the sake of diffs.
	configPrefix, configSuffix = "configurations/", ".json"
)

// Surroundings is what scripts know of the cluster beyond their own service.
type Surroundings struct {
	Stack string
	// Config holds the config types of the other services. A change to those in Watched restarts the service.
	Config  Config
	Watched map[string]bool
	// Hosts is clusterHostInfo. A change to the lists in Pinned restarts the service.
	Hosts  map[string][]string
	Pinned []string
}

// scriptFiles renders each file once, unless a host overrides something in it.
type scriptFiles struct {
	r      *renderer
	common []File
}

func (r *renderer) newScriptFiles() (*scriptFiles, error) {
	f, around := &scriptFiles{r: r}, r.Surroundings
	config := maps.Clone(around.Config)
	own, err := r.service.values()
	if config == nil {
		config = Config{}
	}
	maps.Copy(config, own)
	for _, name := range slices.Sorted(maps.Keys(config)) {
		activation := ActivateByNothing
		if own[name] != nil || around.Watched[name] {
			activation = ActivateByRestart
		}
		f.common = append(f.common, File{Path: configPath(name), Digest: f.store(writeConfig(config[name])), Activation: activation})
	}
	pinned := map[string][]string{}
	for _, key := range around.Pinned {
		pinned[key] = around.Hosts[key]
	}
	f.common = append(f.common,
		File{Path: FinalFile, Digest: f.store(indented(r.finalKeys())), Activation: ActivateByRestart},
		File{Path: HostsFile, Digest: f.store(indented(around.Hosts)), Activation: ActivateByNothing, RestartPart: digest.OfJSON(pinned)})
	return f, err
}

func (f *scriptFiles) store(content []byte) string {
	sum := digest.Of(content)
	f.r.output.Files[sum] = content
	return sum
}

// of returns an instance's files. A client has nothing to restart, so it takes up all of them by a reload.
func (f *scriptFiles) of(c *Context, client bool) ([]File, error) {
	files := slices.Clone(f.common)
	if len(c.Overrides) > 0 {
		own, err := c.values()
		if err != nil {
			return nil, err
		}
		for i, file := range files {
			if name, isConfig := ConfigTypeOf(file.Path); isConfig && c.Overrides[name] != nil {
				files[i].Digest = f.store(writeConfig(own[name]))
			}
		}
	}
	for i, file := range files {
		if client && (file.Activation == ActivateByRestart || file.RestartPart != "") {
			files[i].Activation, files[i].RestartPart = ActivateByReload, ""
		}
	}
	return files, nil
}

// values returns every key of the service's config types that has a value. For scripts an empty one counts too.
func (c *Context) values() (Config, error) {
	all := Config{}
	for name, configType := range c.r.Service.Config {
		all[name] = map[string]string{}
		keys := slices.Collect(maps.Keys(c.r.Config[name]))
		if c.Member != nil {
			keys = slices.AppendSeq(keys, maps.Keys(c.Overrides[name]))
		}
		for key, property := range configType.Properties {
			if property.HasDefault() || c.r.Service.Scripted != nil {
				keys = append(keys, key)
			}
		}
		for _, key := range keys {
			var err error
			if all[name][key], err = c.Config(name + "/" + key); err != nil {
				return nil, fmt.Errorf("cannot work out %s/%s of %s: %w", name, key, c.Service, err)
			}
		}
	}
	return all, nil
}

func (r *renderer) finalKeys() map[string][]string {
	final := map[string][]string{}
	for name, config := range r.Service.Scripted.Config {
		final[name] = []string{}
		for _, property := range config.Properties {
			if property.Final != nil && *property.Final {
				final[name] = append(final[name], property.Name)
			}
		}
	}
	return final
}

// ConfigForScripts returns a service's config as the scripts of another see it. A default that differs by host is the first host's.
func ConfigForScripts(input Input) (Config, error) {
	r := newRenderer(input, Front{})
	c := r.service
	for _, component := range slices.Sorted(maps.Keys(input.Members)) {
		if members := input.Members[component]; len(members) > 0 && c.Member == nil {
			first := members[0]
			first.Overrides = nil
			c = r.newContext(component, &first)
		}
	}
	if c.Member == nil && input.Service.Scripted == nil {
		return Config{}, nil
	}
	config, err := c.values()
	delete(config, pack.ClusterEnv)
	return config, err
}

// ConfigInRecord returns the config types that a record holds as Hadoop's XML, such as core-site.
func ConfigInRecord(record Record) Config {
	config := Config{}
	for key, content := range record {
		if name, isXML := strings.CutSuffix(key, ".xml"); isXML {
			all, _ := readXML(content) // what is not such a file is no config type
			for key, entry := range all {
				config.Set(name, key, entry.value)
			}
		}
	}
	return config
}

func configPath(name string) string { return configPrefix + url.PathEscape(name) + configSuffix }

// ConfigTypeOf returns the config type that a scripted instance's file holds, if it holds one.
func ConfigTypeOf(file string) (string, bool) {
	escaped, isConfig := strings.CutPrefix(strings.TrimSuffix(file, configSuffix), configPrefix)
	name, err := url.PathUnescape(escaped)
	return name, isConfig && err == nil
}

func writeConfig(values map[string]string) []byte {
	written := map[string]any{}
	for key, value := range values {
		if written[key] = value; strings.Contains(value, "\n") {
			written[key] = slices.Collect(strings.Lines(value))
		}
	}
	return []byte(secret.Escape(string(indented(written)), secret.JSON))
}

// ReadConfig reads a scripted instance's file of a config type.
func ReadConfig(content []byte) (map[string]string, error) {
	var written map[string]json.RawMessage
	if err := json.Unmarshal(content, &written); err != nil {
		return nil, err
	}
	values := map[string]string{}
	for key, raw := range written {
		lines := []string{""}
		if json.Unmarshal(raw, &lines[0]) != nil {
			if err := json.Unmarshal(raw, &lines); err != nil {
				return nil, fmt.Errorf("%s: %w", key, err)
			}
		}
		values[key] = strings.Join(lines, "")
	}
	return values, nil
}

func indented(value any) []byte {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(value) // plain data
	return text.Bytes()
}
