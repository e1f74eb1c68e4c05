package blueprint

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"howdah.dev/howdah/internal/pack"
)

// TypeName returns what Ambari's side calls a config type, where types belong to the whole cluster.
// One that several of the services have is SERVICE.TYPE.
func TypeName(services []*pack.Service, service *pack.Service, configType string) string {
	if slices.ContainsFunc(services, func(other *pack.Service) bool { _, has := other.Config[configType]; return has && other != service }) {
		return service.Name + "." + configType
	}
	return configType
}

// Aliases returns the properties that Ambari has under another name, by that name. Both are "type/key".
func Aliases(service *pack.Service) map[string]string {
	aliases := map[string]string{}
	for _, rule := range service.Ambari.Keys {
		for _, name := range rule.Match {
			// An address is more than its port, so it cannot be read back from that.
			if rule.To != "" && rule.Take != pack.TakePort && !strings.ContainsAny(name, "*?[=") {
				aliases[name] = rule.To
			}
		}
	}
	return aliases
}

func ruleFor(service *pack.Service, name, value string) pack.AmbariKey {
	for _, rule := range service.Ambari.Keys {
		if rule.Matches(name, value) {
			return rule
		}
	}
	return pack.AmbariKey{}
}

var heapSize = regexp.MustCompile(`^(?i)(\d{1,9}) ?([mg]?)b?$`)

// Translate returns the service's name and value for one of Ambari's keys. Most stay as they are.
func Translate(service *pack.Service, name, value string) (string, string, error) {
	rule := ruleFor(service, name, value)
	switch {
	case rule.To == "":
		return name, value, nil
	case rule.Take == pack.TakePort:
		value = strings.TrimSpace(value[strings.LastIndex(value, ":")+1:])
	case rule.Take == pack.TakeMegabytes:
		size := heapSize.FindStringSubmatch(strings.TrimSpace(value))
		if size == nil {
			return "", "", fmt.Errorf("%s takes a size such as 1024m or 2g", rule.To)
		}
		megabytes, _ := strconv.Atoi(size[1]) // the pattern admits only what fits
		if strings.EqualFold(size[2], "g") {
			megabytes *= 1024
		}
		value = strconv.Itoa(megabytes)
	}
	return rule.To, value, nil
}

var action = regexp.MustCompile(`\{\{.*?\}\}`)

// whyManaged returns "" unless the pack sets a key in a cluster of some shape.
func whyManaged(service *pack.Service, key string) string {
	for _, name := range sortedKeys(service.Settings) {
		for template := range service.Settings[name].Values {
			if matched, _ := path.Match(action.ReplaceAllString(template, "*"), key); matched { // a bad pattern matches nothing
				return strings.TrimSuffix("Howdah sets this itself; "+service.Settings[name].Hint, "; ")
			}
		}
	}
	return ""
}
