package render

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"howdah.dev/howdah/internal/pack"
	"howdah.dev/howdah/internal/secret"
)

// Adopt works out the user's values, by "type/key", under which one of an instance's files would say
// what an edited copy of it says. A nil value unsets its key. The copy and the values hold tokens.
// An error gives only the reason, and leaves it to the caller to name the file.
func Adopt(input Input, component, host, path string, edited []byte) (map[string]*string, error) {
	members := input.Members[component]
	i := slices.IndexFunc(members, func(member Member) bool { return member.Host.Name == host })
	file, found := input.Service.FilesOf(component)[path]
	switch {
	case i < 0:
		return nil, fmt.Errorf("that host has no %s", component)
	case input.Service.Scripted != nil:
		return nil, errors.New("it only shows what the scripts are given, and they do not read it")
	case !found:
		return nil, fmt.Errorf("%s has no such file", component)
	case file.Content == "" && file.Config == "":
		return nil, errors.New("the pack writes the whole file, and no config value holds its text")
	case !utf8.Valid(edited):
		return nil, errors.New("it is not UTF-8 text")
	}
	c := Dot(input, component, &members[i]).contextOf(file)
	if file.Content != "" {
		return c.adoptContent(file, string(edited))
	}
	return c.adoptKeys(file, string(edited))
}

func (c *Context) adoptContent(file pack.File, edited string) (map[string]*string, error) {
	content, values, err := c.document(file)
	if err != nil || pack.Fill(content, values) == edited {
		return map[string]*string{}, err
	}
	adopted, err := unfill(content, values, edited)
	if err != nil {
		return nil, err
	}
	// What is saved is read again: its references are resolved, and its placeholders filled.
	if names := secret.Referenced(adopted); len(names) > 0 {
		return nil, fmt.Errorf("it has %s as plain text, which would be filled in once saved", secret.Reference(names[0]))
	}
	for _, token := range secret.Tokens(adopted) {
		if secret.Unescape(token, secret.Shell) != token {
			return nil, fmt.Errorf("it has %s quoted for a shell, in a place where the pack does not put it", secret.Mask(token))
		}
	}
	if refilled := pack.Fill(adopted, values); refilled != edited {
		line := 1 + strings.Count(edited[:commonPrefix(refilled, edited)], "\n")
		return nil, fmt.Errorf("its line %d has a placeholder as plain text, which would be filled in once saved", line)
	}
	return map[string]*string{file.Content: &adopted}, nil
}

func (c *Context) adoptKeys(file pack.File, edited string) (map[string]*string, error) {
	after, err := readEdited(file, edited)
	if err != nil {
		return nil, err
	}
	before, err := c.entries(file)
	if err != nil {
		return nil, err
	}
	settings := entries{}
	if err := c.addSettings(settings, file.Settings); err != nil {
		return nil, err
	}
	values, all := map[string]*string{}, maps.Clone(before)
	maps.Copy(all, after)
	for _, key := range slices.Sorted(maps.Keys(all)) {
		was, had := before[key]
		is, has := after[key]
		_, managed := settings[key]
		_, inherited := c.r.inherited[file.Inherit][key]
		name := file.Config + "/" + key
		switch property, _ := c.r.Service.Property(name); {
		case had == has && was == is:
		case secret.In(key):
			return nil, fmt.Errorf("the key %s holds a secret, which only a value can", secret.Mask(key))
		case managed:
			return nil, fmt.Errorf("%s was changed, and the pack sets it", key)
		case !has && (property.HasDefault() || property.Type == pack.TypeSecret):
			return nil, fmt.Errorf("%s was removed, and its default would bring it back", key)
		case !has && inherited:
			return nil, fmt.Errorf("%s was removed, and the record's %s would bring it back", key, file.Inherit)
		case !has:
			values[name] = nil
		case is.final:
			return nil, fmt.Errorf("%s is marked final, which a config value cannot be", key)
		case !c.r.Service.Config[file.Config].Reaches(key, c.Component):
			return nil, fmt.Errorf("%s was added, and the pack keeps it out of the files of %s", key, c.Component)
		default:
			values[name] = &is.value
		}
	}
	return values, nil
}
