package render

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"howdah.dev/howdah/internal/digest"
	"howdah.dev/howdah/internal/pack"
	"howdah.dev/howdah/internal/secret"
)

// store renders one of an instance's files into the output, and returns its digest.
func (c *Context) store(name string, file pack.File) (string, error) {
	key, once := [2]string{c.Component, name}, file.Shared || file.Copy != ""
	if sum, done := c.r.shared[key]; done {
		return sum, nil
	}
	return share(c, "file", name, func() (string, error) {
		content, err := c.contextOf(file).content(file)
		if err != nil {
			return "", err
		}
		sum := digest.Of(content)
		c.r.output.Files[sum] = content
		if once {
			c.r.shared[key] = sum
		}
		return sum, nil
	})
}

// contextOf returns the context in which one of the instance's files is rendered.
func (c *Context) contextOf(file pack.File) *Context {
	if file.Shared {
		return c.r.newContext(c.Component, nil)
	}
	return c
}

func (c *Context) content(file pack.File) ([]byte, error) {
	switch {
	case file.Copy != "":
		return c.r.Service.Content(file.Copy), nil
	case file.Format != "":
		all, err := c.entries(file)
		if err != nil {
			return nil, err
		}
		return write(file, all), nil
	case file.Content != "":
		content, values, err := c.document(file)
		return []byte(pack.Fill(content, values)), err
	case file.Template != "":
		file.Text = string(c.r.Service.Content(file.Template))
	}
	text, err := c.expand(file.Text)
	return []byte(text), err
}

// document returns the text of a content file, and the values of the placeholders that it can use.
func (c *Context) document(file pack.File) (content string, values map[string]string, err error) {
	f := filler{Context: c}
	content, f.err = c.Config(file.Content)
	values = f.textMap(file.Fill)
	return content, values, f.err
}

// entries layers a file's keys: the inherited, then the config type's, then the settings.
func (c *Context) entries(file pack.File) (entries, error) {
	all := entries{}
	if file.Inherit != "" {
		inherited, err := c.r.inherit(file)
		if err != nil {
			return nil, err
		}
		maps.Copy(all, inherited)
	}
	if err := c.addShared(all, "config", file.Config, func(own entries) error { return c.addConfig(own, file.Config) }); err != nil {
		return nil, err
	}
	return all, c.addSettings(all, file.Settings)
}

// addShared adds what add does, which like members need not repeat.
func (c *Context) addShared(all entries, kind, name string, add func(entries) error) error {
	own, err := share(c, kind, name, func() (entries, error) {
		own := entries{}
		return own, add(own)
	})
	maps.Copy(all, own)
	return err
}

// Managed returns what settings put in the instance's files that have a config type, by "type/key".
func (c *Context) Managed() (map[string]string, error) {
	managed, files := map[string]string{}, c.r.Service.FilesOf(c.Component)
	for _, name := range sortedKeys(files) {
		file, set := files[name], entries{}
		if file.Config == "" {
			continue
		}
		if err := c.contextOf(file).addSettings(set, file.Settings); err != nil {
			return nil, fmt.Errorf("cannot render %s: %w", name, err)
		}
		for key, entry := range set {
			managed[file.Config+"/"+key] = entry.value
		}
	}
	return managed, nil
}

func (r *renderer) inherit(file pack.File) (entries, error) {
	if parsed, done := r.inherited[file.Inherit]; done {
		return parsed, nil
	}
	use, key, _ := strings.Cut(file.Inherit, "/")
	if _, bound := r.Records[use]; !bound && (r.Service.Uses[use].Optional || r.AnyRecord != "") {
		return nil, nil
	}
	content, err := r.service.Record(use, key)
	if err != nil {
		return nil, err
	}
	parsed, err := readXML(content)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", file.Inherit, err)
	}
	r.inherited[file.Inherit] = parsed
	return parsed, nil
}

func (c *Context) addConfig(all entries, configType string) error {
	properties := c.r.Service.Config[configType].Properties
	keys := slices.Collect(maps.Keys(c.r.Config[configType]))
	if c.Member != nil {
		keys = slices.AppendSeq(keys, maps.Keys(c.Overrides[configType]))
	}
	for key, property := range properties {
		if property.HasDefault() {
			keys = append(keys, key)
		}
	}
	for _, key := range keys {
		if !c.r.Service.Config[configType].Reaches(key, c.Component) {
			continue
		}
		value, err := c.Config(configType + "/" + key)
		if err != nil {
			return err
		}
		all[key] = entry{value: value}
	}
	return nil
}

func (c *Context) addSettings(all entries, groups []string) error {
	for _, name := range groups {
		if err := c.addShared(all, "settings", name, func(own entries) error { return c.addGroup(own, c.r.Service.Settings[name]) }); err != nil {
			return fmt.Errorf("settings %s: %w", name, err)
		}
	}
	return nil
}

func (c *Context) addGroup(all entries, group pack.Settings) error {
	if applies, err := c.r.Service.Applies(group, c); !applies {
		return err
	}
	contexts := []*Context{c}
	if group.Each != "" {
		contexts = c.r.peers[group.Each]
	}
	for _, context := range contexts {
		f := filler{Context: context}
		for _, keyTemplate := range sortedKeys(group.Values) {
			key := f.text(keyTemplate)
			if c.r.hasSecrets && secret.In(key) {
				return fmt.Errorf("the key %s holds a secret, which only a value can", secret.Mask(key))
			}
			all[key] = entry{value: f.text(group.Values[keyTemplate]), final: group.Final}
			c.noteConflicts(key, group.Hint)
		}
		if f.err != nil {
			return f.err
		}
	}
	return nil
}

// noteConflicts looks in every config type, since a program may read several files as one.
func (c *Context) noteConflicts(key, hint string) {
	for _, configType := range c.r.configTypes {
		if _, set := c.userValue(configType, key); set {
			c.r.output.addConflict(Conflict{ConfigType: configType, Key: key, Hint: hint})
		}
	}
}
