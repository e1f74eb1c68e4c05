package console

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"howdah.dev/howdah/client"
)

func (c *console) configRoutes() {
	c.form(targetRoots[1]+"/config", showConfig, editConfig)
	c.form(targetRoots[1]+"/config/file", showConfigFile, editConfigFile)
	c.form(targetRoots[1]+"/groups", showGroups, editGroup)
	c.form(targetRoots[0]+"/file", showClusterFile, editClusterFile)
	c.page(targetRoots[0]+"/file/download", downloadClusterFile)
	for _, root := range targetRoots {
		c.page(root+"/history", showHistory)
		c.page(root+"/diff", showDiff)
		c.form(root+"/rollback", showRollback, rollBack)
		c.form(root+"/drift", showDrift, settleDrift)
	}
}

// control is one value in a form.
type control struct {
	client.ConfigValue
	// ID is what its fields are named after, Key is its name within its type, and Editor is the page of a whole file.
	ID, Key, Editor string
	// Was is the text that the form first had, and Set whether there is a value of the user's to take back.
	Was        string
	Set, Unset bool
	// Overtaken means that the saved value is no longer the one that the visitor changed.
	Overtaken bool
}

// Options lists the values of one that is chosen, and not typed.
func (c control) Options() []string {
	options := c.Choices
	if c.Type == "bool" {
		options = []string{"true", "false"}
	}
	if len(options) > 0 && !slices.Contains(options, c.Value) {
		return append([]string{c.Value}, options...)
	}
	return options
}

// Numeric is false for a value that a number's input would drop.
func (c control) Numeric() bool {
	_, err := strconv.Atoi(cmp.Or(c.Value, "0"))
	return err == nil && (c.Type == "int" || c.Type == "port")
}

// Long is true of a value whose lines a one-line input would join.
func (c control) Long() bool {
	return c.Type == client.TypeContent || strings.ContainsAny(c.Value, "\r\n")
}

// fieldset is the values of one config type.
type fieldset struct {
	Type     string
	Controls []control
}

// control takes back what was typed, if the form comes again.
func (v *visit) control(id string, value client.ConfigValue, set bool) control {
	c := control{ConfigValue: value, ID: id, Was: value.Value, Set: set}
	_, c.Key, _ = strings.Cut(value.Name, "/")
	// What the visitor has left alone follows the newest version.
	if typed, changed := v.typed(id); changed {
		c.Value, c.Overtaken = typed, typed != c.Was && plainLines(v.r.PostForm.Get("was:"+id)) != plainLines(c.Was)
	}
	c.Unset = v.r.PostForm.Has("unset:" + id)
	return c
}

// typed returns a control's text, and whether the visitor has changed it.
func (v *visit) typed(id string) (text string, changed bool) {
	text = plainLines(v.r.PostForm.Get("value:" + id))
	return text, v.r.PostForm.Has("value:"+id) && text != plainLines(v.r.PostForm.Get("was:"+id))
}

// plainLines undoes the line ends that a browser gives every text.
func plainLines(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

func fieldsets(controls []control) (sets []fieldset) {
	for _, c := range controls {
		if configType, _, _ := strings.Cut(c.Name, "/"); len(sets) == 0 || sets[len(sets)-1].Type != configType {
			sets = append(sets, fieldset{Type: configType})
		}
		sets[len(sets)-1].Controls = append(sets[len(sets)-1].Controls, c)
	}
	return sets
}

// configOf lays the values of the group in the query, if any, over the service's. It returns the names that are set there.
func (v *visit) configOf() (config client.ServiceConfig, set map[string]bool, err error) {
	if config, err = v.api.ServiceConfig(v.ctx, v.target(), client.ConfigQuery{}); err != nil {
		return config, nil, err
	}
	values, name := map[string]client.ConfigValue{}, v.field("group")
	set = map[string]bool{}
	for _, value := range config.Values {
		values[value.Name], set[value.Name] = value, name == "" && value.Origin == client.OriginService
	}
	if name == "" {
		return config, set, nil
	}
	at := slices.IndexFunc(config.Groups, func(group client.ConfigGroup) bool { return group.Name == name })
	if at < 0 {
		return config, nil, showNothing(v)
	}
	for key, text := range config.Groups[at].Values {
		value := values[key]
		value.Name, value.Value, value.Version = key, text, 0
		values[key], set[key] = value, true
	}
	config.Values = slices.SortedFunc(maps.Values(values), func(a, b client.ConfigValue) int { return strings.Compare(a.Name, b.Name) })
	return config, set, nil
}

func showConfig(v *visit) error {
	config, set, err := v.configOf()
	if err != nil {
		return err
	}
	var controls []control
	for _, value := range config.Values {
		c := v.control(value.Name, value, set[value.Name])
		if value.Type == client.TypeContent {
			c.Editor = withQuery(targetPath(v.target(), "config", "file"), "name", value.Name, "group", v.field("group"))
		}
		controls = append(controls, c)
	}
	return v.show("config", v.targetPage("/config", map[string]any{"Config": config, "Sets": fieldsets(controls), "Cluster": path("clusters", v.target().Cluster)}))
}

func editConfig(v *visit) error {
	var edits []client.ValueEdit
	for _, field := range slices.Sorted(maps.Keys(v.r.PostForm)) {
		kind, name, _ := strings.Cut(field, ":")
		if text, changed := v.typed(name); kind == "unset" {
			edits = append(edits, client.ValueEdit{Group: v.field("group"), Name: name})
		} else if kind == "value" && changed && !v.ticked("unset:"+name) {
			edits = append(edits, client.ValueEdit{Group: v.field("group"), Name: name, Value: &text})
		}
	}
	if v.ticked("new-name") || v.ticked("new-value") {
		edits = append(edits, client.ValueEdit{Group: v.field("group"), Name: v.field("new-name"), Value: new(v.r.PostForm.Get("new-value"))})
	}
	return v.edit(client.EditRequest{Values: edits})
}

// edit saves a change or plans it, as the button says. A plan that the product's checker refuses leaves the visitor in the form.
func (v *visit) edit(wanted client.EditRequest) error {
	wanted.Base, wanted.Note = v.number("base"), v.field("note")
	if v.field("do") == "save" || len(wanted.Values)+len(wanted.Groups) == 0 {
		return v.saved(v.api.EditConfig(v.ctx, v.target(), wanted))
	}
	return v.reviewEdit(v.api.PlanEdit(v.ctx, v.target(), wanted))
}

func (v *visit) saved(result client.SaveResult, err error) error {
	if err != nil {
		return err
	}
	if result.Unchanged {
		return v.goTo(withQuery(v.r.URL.RequestURI(), "done", "unchanged"))
	}
	return v.goTo(withQuery(v.r.URL.RequestURI(), "done", "saved"))
}

func showGroups(v *visit) error {
	config, err := v.api.ServiceConfig(v.ctx, v.target(), client.ConfigQuery{})
	if err != nil {
		return err
	}
	return v.show("groups", v.targetPage("/groups", map[string]any{"Config": config, "Path": targetPath(v.target())}))
}

func editGroup(v *visit) error {
	group := client.GroupEdit{Name: v.field("name"), Hosts: v.names("hosts"), On: map[string]string{}, Delete: v.field("do") == "delete"}
	for _, pair := range v.names("labels") {
		key, value, paired := strings.Cut(pair, "=")
		if !paired {
			return v.refuse(v.t("Write the label %q as KEY=VALUE.", pair))
		}
		group.On[key] = value
	}
	return v.saved(v.api.EditConfig(v.ctx, v.target(), client.EditRequest{Base: v.number("base"), Groups: []client.GroupEdit{group}}))
}
