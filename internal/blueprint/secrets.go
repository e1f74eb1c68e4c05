package blueprint

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"howdah.dev/howdah/internal/cluster/spec"
	"howdah.dev/howdah/internal/pack"
	"howdah.dev/howdah/internal/secret"
)

// Secret is a password that has been taken out of a blueprint or a template.
type Secret struct {
	// Name is the secret's in the cluster file, which reads it from the variable Env.
	Name, Env string
	// From says where it stood.
	From string
	// Value is empty if the documents only refer to it.
	Value string
}

// Hidden returns what Ambari shows in the place of a password.
func Hidden(configType string, version int64, key string) string {
	return fmt.Sprintf("SECRET:%s:%d:%s", configType, version, key)
}

var (
	hidden      = regexp.MustCompile(`^SECRET:[^:]+:-?\d+:\S+$`)
	passwordKey = regexp.MustCompile(`(?i)(password|passwd|passphrase|[._-]pass|[._-]pwd|secret|credential|(secret|private|master|api)[._-]?key|[._]token)$|\.account\.key\.`)
	// passwordWithin finds one in a URL or on a command line.
	passwordWithin = regexp.MustCompile(`(?i)passw(or)?d"?\s*=\s*["']?[^\s"'{$]|://[^/\s:@]+:[^/\s@{$]+@`)
	notInVariable  = regexp.MustCompile(`[^A-Z0-9]`)
)

// IsHidden reports whether a value is such as Hidden returns.
func IsHidden(value string) bool { return hidden.MatchString(value) }

// isPassword goes by the pack where there is one that knows the key, and also by what the key and the value look like.
func isPassword(service *pack.Service, name, value string) bool {
	if value == "" || secret.Referenced(value) != nil {
		return false
	}
	if service != nil && service.AmbariSecret(name) {
		return true
	}
	return passwordKey.MatchString(name) && !strings.EqualFold(value, "true") && !strings.EqualFold(value, "false") || passwordWithin.MatchString(value)
}

// SecretFor returns the name of the secret that should hold a value, or "" if it can stand in a cluster file.
// A whole file is never one.
func SecretFor(service *pack.Service, group, name, value string) string {
	if !isPassword(service, name, value) || isDocument(service, name, value) {
		return ""
	}
	return secret.NameFor(service.Name, strings.TrimPrefix(group+"."+strings.Replace(name, "/", ".", 1), "."))
}

func isDocument(service *pack.Service, name, value string) bool {
	property, _ := service.Property(name)
	return property.Type == pack.TypeContent || strings.Contains(value, "\n") && !passwordKey.MatchString(name) && !service.AmbariSecret(name)
}

// conceal returns a reference in the place of a password.
func (c *converter) conceal(s *scope, name, value, from string) string {
	// An exported blueprint has these.
	for _, referenced := range secret.Referenced(value) {
		c.declare(Secret{Name: referenced, From: "template: default_password", Value: c.defaultPassword})
	}
	if called := SecretFor(s.service, s.group, name, value); called != "" {
		return c.declare(Secret{Name: called, From: from, Value: value})
	} else if isPassword(s.service, name, value) {
		c.omit("the secrecy of "+name, "its text seems to hold a password, and is in the cluster file as it is; put {{secret.NAME}} in its place")
	}
	return value
}

func (c *converter) declare(found Secret) (reference string) {
	found.Env = notInVariable.ReplaceAllString(strings.ToUpper(found.Name), "_")
	switch index := slices.IndexFunc(c.secrets, func(s Secret) bool { return s.Env == found.Env }); {
	case index < 0:
		c.secrets = append(c.secrets, found)
		// The file holds no value, so it is still of use. Passwords such as "admin" are common in templates.
		if err := secret.CheckValue(found.Value); found.Value != "" && err != nil {
			c.omit("the value of "+found.From, err.Error()+"; give its variable another")
			c.objections = append(c.objections, found.From+": "+err.Error())
		}
	case c.secrets[index].Name != found.Name || c.secrets[index].Value != found.Value:
		c.mistake(found.From, "it and %s would both be the secret %s; rename a host group, or leave one of them out", c.secrets[index].From, found.Name)
	}
	if c.file.Secrets == nil {
		c.file.Secrets = map[string]spec.Secret{}
	}
	c.file.Secrets[found.Name] = spec.Secret{Env: found.Env}
	return secret.Reference(found.Name)
}

// addDefaultPassword gives the template's default to the passwords that have no value, unless the pack keeps one for itself.
func (c *converter) addDefaultPassword(s *scope) {
	for _, configType := range sortedKeys(s.service.Config) {
		for _, key := range sortedKeys(s.service.Config[configType].Properties) {
			name := configType + "/" + key
			property, _ := s.service.Property(name)
			if _, set := s.from[name]; set || c.defaultPassword == "" || property.HasDefault() || !s.service.AmbariSecret(name) || ruleFor(s.service, name, "").Omit != "" {
				continue
			}
			s.config.Set(configType, key, c.declare(Secret{Name: "default-password", From: "template: default_password", Value: c.defaultPassword}))
		}
	}
}

// hidePasswords changes a blueprint that has been read without mistakes.
func (c *converter) hidePasswords(root node) {
	for _, holder := range append(root.at("host_groups").items(), root) {
		for _, entry := range holder.at("configurations").items() {
			for _, configType := range entry.keys() {
				values := entry.at(configType)
				if wrapsProperties(values.fields()) {
					values = values.at("properties")
				}
				for _, key := range values.keys() {
					name, value := configType+"/"+key, values.at(key).text()
					if isPassword(nil, name, value) || slices.ContainsFunc(c.offered, func(s *pack.Service) bool {
						return isPassword(s, strings.TrimPrefix(name, s.Name+"."), value)
					}) {
						values.fields()[key] = Hidden(configType, -1, key)
					}
				}
			}
		}
	}
	hideStrays(root.value)
}

// hideStrays covers the parts that are not config, such as a repository's URL.
func hideStrays(value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			hideStrays(item)
		}
	case map[string]any:
		for key, field := range value {
			if text, _ := field.(string); !IsHidden(text) && isPassword(nil, key, text) {
				value[key] = Hidden("blueprint", -1, key)
			}
			hideStrays(field)
		}
	}
}
