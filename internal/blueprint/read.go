package blueprint

import (
	"slices"
	"strconv"
	"strings"

	"howdah.dev/howdah/internal/cluster/spec"
	"howdah.dev/howdah/internal/suggest"
)

// setting is one value of a configuration.
type setting struct {
	configType, key, value string
	// source is "blueprint" or "template".
	source string
}

func (s setting) name() string { return s.configType + "/" + s.key }

// hostGroup has what the blueprint says about a group, and then what the template does.
type hostGroup struct {
	name       string
	components []string
	// settings are in rising order of precedence.
	settings []setting
	hosts    []member
	// count and predicate choose among the hosts that have joined.
	count           int
	predicate, rack string
}

// member is a host as the template names it, and as its agent does.
type member struct{ fqdn, name, rack string }

// wish is all that a blueprint and its template ask for.
type wish struct {
	findings
	stack, cluster, defaultPassword string
	groups                          []*hostGroup
	// settings are in rising order of precedence.
	settings []setting
	// objections are reasons not to create the cluster unless someone has seen them.
	objections []string
}

func (w *wish) root(source string, content []byte) (node, error) {
	document, err := DecodeJSON(content)
	if err != nil {
		return node{}, refuse(ErrInvalid, "cannot read the %s: %v", source, err)
	}
	if _, isObject := document.(map[string]any); !isObject {
		return node{}, refuse(ErrInvalid, "cannot read the %s: it must be a JSON object", source)
	}
	return node{findings: &w.findings, value: document, source: source}, nil
}

func (w *wish) group(name string) *hostGroup {
	if index := slices.IndexFunc(w.groups, func(g *hostGroup) bool { return g.name == name }); index >= 0 {
		return w.groups[index]
	}
	return nil
}

func (w *wish) noSuchGroup(place, name string) {
	var names []string
	for _, group := range w.groups {
		names = append(names, group.name)
	}
	w.mistake(place, "the blueprint has no host group %q%s", name, suggest.Hint(name, names))
}

func (w *wish) readBlueprint(root node) {
	root.only("Blueprints", "configurations", "host_groups", "settings")
	head := root.at("Blueprints")
	if head.value == nil {
		root.mistakef("it has no Blueprints with a stack_name; the blueprint comes first, and then the template")
		return
	}
	head.only("blueprint_name", "stack_name", "stack_version", "security")
	w.stack = head.at("stack_name").required() + "/" + head.at("stack_version").required()
	w.readSecurity(head.at("security"))
	root.at("settings").omitIfGiven("Howdah always restarts a process that fails, and ends an operation at its first failure")
	w.settings = readSettings(root.at("configurations"))
	for _, item := range root.at("host_groups").items() {
		item.only("name", "cardinality", "components", "configurations")
		group := &hostGroup{name: item.at("name").required(), settings: readSettings(item.at("configurations"))}
		if w.group(group.name) != nil {
			item.mistakef("another host group is called %q too", group.name)
		}
		for _, component := range item.at("components").items() {
			component.only("name", "provision_action")
			group.components = append(group.components, component.at("name").required())
			if action := component.at("provision_action").text(); action != "" && action != installAndStart {
				w.omit("the provision_action of "+component.at("name").text(), alwaysStarts)
			}
		}
		w.groups = append(w.groups, group)
	}
	if len(w.groups) == 0 {
		root.at("host_groups").mistakef("at least one host group is needed")
	}
}

func (w *wish) readSecurity(security node) {
	if kind := security.at("type").text(); kind != "" && !strings.EqualFold(kind, "NONE") {
		w.omit(security.place(), spec.NoKerberos)
		w.objections = append(w.objections, security.place()+": "+spec.NoKerberos)
	}
}

const (
	installAndStart = "INSTALL_AND_START"
	alwaysStarts    = "Howdah installs what a host lacks, and then starts it; stop it afterwards if need be"
)

func (w *wish) readTemplate(root node) {
	root.only("blueprint", "Clusters", "configurations", "host_groups", "default_password", "provision_action", "security", "credentials",
		"repository_version", "repository_version_id", "config_recommendation_strategy")
	root.at("Clusters").only("cluster_name")
	w.cluster, w.defaultPassword = root.at("Clusters").at("cluster_name").text(), root.at("default_password").text()
	w.readSecurity(root.at("security"))
	root.at("credentials").omitIfGiven(spec.NoKerberos)
	root.at("repository_version").omitIfGiven(ownSoftware)
	root.at("repository_version_id").omitIfGiven(ownSoftware)
	if strategy := root.at("config_recommendation_strategy"); strategy.text() != "NEVER_APPLY" {
		strategy.omitIfGiven("there is no advisor; the packs' defaults follow each host's size, and replace no value that is given")
	}
	switch action := root.at("provision_action"); action.text() {
	case "", installAndStart, "START_ONLY":
	case "INSTALL_ONLY":
		action.omitIfGiven(alwaysStarts)
		w.objections = append(w.objections, action.place()+": "+alwaysStarts)
	default:
		action.mistakef("it must be INSTALL_AND_START, INSTALL_ONLY or START_ONLY")
	}
	w.settings = append(w.settings, readSettings(root.at("configurations"))...)
	for _, item := range root.at("host_groups").items() {
		if group := w.group(item.at("name").required()); group != nil {
			group.readTemplate(item)
		} else if item.at("name").text() != "" {
			w.noSuchGroup(item.place(), item.at("name").text())
		}
	}
	if len(root.at("host_groups").items()) == 0 {
		root.at("host_groups").mistakef("at least one host group is needed")
	}
}

func (g *hostGroup) readTemplate(item node) {
	item.only("name", "hosts", "host_count", "host_predicate", "rack_info", "configurations")
	if len(g.hosts)+g.count > 0 {
		item.mistakef("the host group %q is listed twice", g.name)
	}
	g.settings = append(g.settings, readSettings(item.at("configurations"))...)
	g.predicate, g.rack = item.at("host_predicate").text(), item.at("rack_info").text()
	for _, host := range item.at("hosts").items() {
		host.only("fqdn", "rack_info")
		g.hosts = append(g.hosts, member{fqdn: host.at("fqdn").required(), rack: host.at("rack_info").text()})
	}
	count := item.at("host_count")
	switch number, err := strconv.Atoi(count.text()); {
	case count.value == nil && g.predicate != "":
		item.mistakef("host_predicate needs a host_count")
	case count.value == nil && item.at("hosts").value == nil:
		item.mistakef("give it hosts or a host_count")
	case count.value == nil:
	case len(g.hosts) > 0:
		item.mistakef("give it hosts or a host_count, and not both")
	case err != nil || number < 0:
		count.mistakef("it must be a whole number")
	default:
		g.count = number
	}
}

// readSettings takes both {TYPE: {KEY: VALUE}} and {TYPE: {"properties": {KEY: VALUE}}}.
func readSettings(configurations node) (settings []setting) {
	for _, entry := range configurations.items() {
		for _, configType := range entry.keys() {
			values := entry.at(configType)
			if wrapsProperties(values.fields()) {
				values.only("properties", "properties_attributes")
				if !empty(values.at("properties_attributes").value) {
					entry.omit("the properties_attributes of "+configType, "a cluster file cannot mark keys as final or hidden")
				}
				values = values.at("properties")
			}
			for _, key := range values.keys() {
				settings = append(settings, setting{configType, key, values.at(key).text(), entry.source})
			}
		}
	}
	return settings
}

func wrapsProperties(fields map[string]any) bool {
	_, properties := fields["properties"].(map[string]any)
	_, attributes := fields["properties_attributes"].(map[string]any)
	return properties || attributes
}
