package pack

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"howdah.dev/howdah/internal/pack/metainfo"
)

// ClusterEnv is the config type that Ambari keeps for a whole cluster. Here each scripted service has its own.
const ClusterEnv = "cluster-env"

// usualClusterEnv holds the keys that scripts read without asking whether the stack has them.
var usualClusterEnv = metainfo.Config{Properties: []metainfo.Property{
	{Name: "security_enabled", Value: new("false"), Choices: []string{"false"}, Description: "Howdah has no Kerberos."},
	{Name: "user_group", Value: new("hadoop"), Types: []string{"GROUP"}, Description: "The group of the users that are created for the service."},
	{Name: "smokeuser", Value: new("ambari-qa"), Description: "The user for service checks. It is created if the service has one."},
}}

// FromMetainfo returns the model of a service that metainfo.xml describes. Its names
// are in lower case, as cluster files have them.
func FromMetainfo(definition *metainfo.Definition) *Service {
	service := &Service{
		Schema:      Schema,
		Name:        strings.ToLower(definition.Name),
		DisplayName: definition.DisplayName,
		Version:     definition.Version,
		Description: definition.Comment,
		User:        "root",
		Uses:        map[string]Use{},
		Config:      map[string]ConfigType{},
		Components:  map[string]Component{},
		Scripted:    definition,
	}
	service.Notices = []string{fmt.Sprintf("The scripts of %s run as the agent's user, usually root. They, and not Howdah, "+
		"decide which software, users, ports and data directories it has.", service.Name)}
	for _, required := range definition.Requires {
		// Whether the cluster must have it depends on whether its stack does.
		if name := strings.ToLower(required); name != service.Name {
			service.Uses[name] = Use{Optional: true, Auto: true}
		}
	}
	for _, component := range definition.Components {
		service.Components[strings.ToLower(component.Name)] = Component{Count: countOf(component), After: slices.Sorted(maps.Keys(service.Uses))}
	}
	definition.Config[ClusterEnv] = definition.Config[ClusterEnv].Inherit(usualClusterEnv)
	for name, config := range definition.Config {
		configType := ConfigType{Open: config.AddingForbidden == nil || !*config.AddingForbidden, Properties: map[string]Property{}}
		for _, property := range config.Properties {
			configType.Properties[property.Name] = propertyOf(property)
		}
		service.Config[name] = configType
	}
	return service
}

// countOf gives every host the workers and clients that have no limit, and all else as few as will do.
func countOf(component metainfo.Component) Count {
	var count Count
	count.Min, count.Max, _ = metainfo.Bounds(component.Cardinality)
	unlimited := strings.HasSuffix(component.Cardinality, "+")
	if component.Cardinality != metainfo.EveryHost && (!unlimited || component.Category == metainfo.Master) {
		count.Default = []int{count.Min}
	}
	return count
}

// propertyOf gives a property a type only if its own default passes as one: packs often
// have a unit or a placeholder there.
func propertyOf(declared metainfo.Property) Property {
	plain := Property{Description: declared.Description, Default: *cmp.Or(declared.Value, new(""))}
	blank := strings.TrimSpace(plain.Default) == "" && !strings.EqualFold(declared.Attributes["empty-value-valid"], "true")
	if blank && declared.Secret() {
		return Property{Type: TypeSecret, Description: declared.Description}
	}
	plain.Required = blank && declared.RequiresInput != nil && *declared.RequiresInput
	typed := plain
	switch least, err := strconv.Atoi(declared.Attributes["minimum"]); {
	case declared.Attributes["type"] == "content", declared.Name == "content":
		typed.Type = TypeContent
	case declared.Name == "security_enabled":
		typed.Choices = declared.Choices
	case declared.Attributes["type"] == "boolean":
		typed.Type = TypeBool
	case declared.Attributes["type"] == "int" && err == nil:
		typed.Type, typed.Min = TypeInt, least
	}
	if typed.validate(typed.Default) != nil {
		return plain
	}
	return typed
}
