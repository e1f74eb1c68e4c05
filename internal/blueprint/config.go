package blueprint

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"howdah.dev/howdah/internal/cluster/spec"
	"howdah.dev/howdah/internal/pack"
	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/internal/secret"
)

// scope is the config of one service, for all hosts or for one host group.
type scope struct {
	service *pack.Service
	group   string
	config  render.Config
	// from has the setting behind each value, by "type/key".
	from map[string]setting
}

func (c *converter) configure() {
	for _, s := range c.translateAll("", c.settings) {
		c.addDefaultPassword(s)
		service := c.file.Services[s.service.Name]
		service.Config = s.config
		c.file.Services[s.service.Name] = service
	}
	for _, group := range c.groups {
		if len(group.hosts) == 0 {
			continue
		}
		for _, s := range c.translateAll(group.name, group.settings) {
			if service := c.file.Services[s.service.Name]; len(s.config) > 0 {
				service.Groups = append(service.Groups, spec.Group{Name: group.name, Selector: spec.Selector{On: group.labels()}, Config: s.config})
				c.file.Services[s.service.Name] = service
			}
		}
	}
}

// translateAll goes from the setting that counts most to the least, since several of Ambari's keys can mean one property.
func (c *converter) translateAll(group string, settings []setting) (scopes []*scope) {
	for _, service := range c.deployed {
		scopes = append(scopes, &scope{service: service, group: group, from: map[string]setting{}})
	}
	seen := map[string]bool{}
	for _, given := range slices.Backward(settings) {
		if !seen[given.name()] {
			seen[given.name()] = true
			c.distribute(scopes, given)
		}
	}
	return scopes
}

// distribute gives a setting to every service that has its type, or else to the first that has a rule for it.
func (c *converter) distribute(scopes []*scope, given setting) {
	taken := false
	for _, s := range scopes {
		own := given
		own.configType = strings.TrimPrefix(given.configType, s.service.Name+".")
		if _, has := s.service.Config[own.configType]; has {
			taken = true
			c.translate(s, own)
		}
	}
	ruled := slices.IndexFunc(scopes, func(s *scope) bool { return ruleFor(s.service, given.name(), given.value).Match != nil })
	switch {
	case taken:
	case ruled >= 0:
		c.translate(scopes[ruled], given)
	case spec.MeansKerberos(given.configType):
		c.omit("all of "+given.configType, spec.NoKerberos)
	default:
		c.omit("all of "+given.configType, "no service of the cluster has such a config type")
	}
}

func (s *scope) describe(given setting) string {
	return strings.TrimSuffix(given.name()+" in "+s.group, " in ")
}

func (c *converter) translate(s *scope, given setting) {
	what, rule := s.describe(given), ruleFor(s.service, given.name(), given.value)
	if rule.DataOf != "" {
		c.directories[s.group] = append(c.directories[s.group], dataSetting{given, s.service, rule.DataOf})
		return
	}
	if why := c.whyLeftOut(s.service, rule, given); why != "" {
		if c.omit(what, why); strings.EqualFold(strings.TrimSpace(given.value), "kerberos") {
			c.objections = append(c.objections, what+": "+spec.NoKerberos)
		}
		return
	}
	name, value, err := Translate(s.service, given.name(), given.value)
	if err != nil {
		c.omit(what, err.Error())
		return
	}
	configType, key, _ := strings.Cut(name, "/")
	if earlier, set := s.from[name]; set {
		if earlier.source == given.source && s.config[configType][key] != value {
			c.omit(what, "one value stands for all of them in "+name+", and that is taken from "+earlier.name())
		}
		return
	}
	value = c.conceal(s, name, c.expandGroups(given, value), given.source+": "+what)
	_, known := s.service.Property(name)
	switch err := s.service.Config[configType].Validate(key, value); {
	case err == nil:
		s.config.Set(configType, key, value)
		s.from[name] = given
	case known && rule.To == "" && value != "":
		c.mistake(given.source+": "+what, "%v", err)
	default:
		c.omit(what, err.Error())
	}
}

// jinja finds what Ambari's scripts would fill in.
var jinja = regexp.MustCompile(`\{\{.+\}\}|\{%.+%\}`)

func (c *converter) whyLeftOut(service *pack.Service, rule pack.AmbariKey, given setting) string {
	property, known := service.Property(given.name())
	configType, hasType := service.Config[given.configType]
	var invalid error
	if !known {
		invalid = configType.Validate(given.key, given.value)
	}
	switch {
	case rule.To != "":
		return ""
	// Whoever wrote a blueprint for these very definitions has meant a key that they take.
	case rule.Omit != "" && (c.foreign() || !hasType || invalid != nil):
		return rule.Omit
	case strings.HasPrefix(given.key, "DELETED_"):
		return "a group cannot take a key away"
	case IsHidden(given.value):
		return "it refers to a password that only its server has"
	case given.value == "" && service.AmbariSecret(given.name()):
		return "a password cannot be empty"
	case service.Scripted == nil && property.Type != pack.TypeContent && jinja.MatchString(given.value) &&
		secret.Referenced(given.value) == nil && !isPassword(service, given.name(), given.value):
		return "it has a placeholder that only Ambari fills in"
	case whyManaged(service, given.key) != "":
		return whyManaged(service, given.key)
	case invalid != nil && !configType.Open:
		return cmp.Or(whyKerberos(given.key), service.Name+" has no such key in "+given.configType)
	case invalid != nil:
		return strings.TrimPrefix(invalid.Error(), given.key+" is refused: ")
	}
	return ""
}

func whyKerberos(key string) string {
	if spec.MeansKerberos(key) {
		return spec.NoKerberos
	}
	return ""
}

var groupReference = regexp.MustCompile(`%HOSTGROUP::([^%\s]+)%(:\d+)?`)

// expandGroups writes a group's hosts with commas between them, and gives each the port that follows the reference.
func (c *converter) expandGroups(given setting, value string) string {
	return groupReference.ReplaceAllStringFunc(value, func(written string) string {
		found, place := groupReference.FindStringSubmatch(written), given.source+": "+given.name()
		group := c.group(found[1])
		if group == nil {
			c.noSuchGroup(place, found[1])
			return written
		} else if len(group.hosts) == 0 {
			c.mistake(place, "the template gives the host group %s no hosts", group.name)
		}
		var addresses []string
		for _, host := range group.hosts {
			addresses = append(addresses, host.fqdn+found[2])
		}
		return strings.Join(addresses, ",")
	})
}
