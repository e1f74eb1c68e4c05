package layout

import (
	"maps"
	"strings"

	"github.com/google/uuid"

	"howdah.dev/howdah/internal/pack"
	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/internal/secret"
	"howdah.dev/howdah/internal/suggest"
	"howdah.dev/howdah/internal/yamlfile"
)

// findSecrets keeps every value that the cluster has had a name for, since a rollback or a
// service that returns to its data needs it again.
func (b *builder) findSecrets() {
	b.Layout.Secrets = map[string]string{}
	maps.Copy(b.Layout.Secrets, b.World.Secrets)
	for _, name := range sortedKeys(b.file.Secrets) {
		switch declared, at := b.file.Secrets[name], b.file.At("secrets", name); {
		case b.Layout.Secrets[name] != "", at.Flawed(), !secret.ValidName(name):
		case declared.Generate:
			b.generate(name)
		case declared.Env != "":
			at.Errorf("the secret %s has no value yet, and %s is not set where you run this", name, declared.Env)
		case declared.File != "":
			at.Errorf("the secret %s has no value yet, and there is no file %s where you run this", name, declared.File)
		default:
			at.Errorf("the secret %s has no value yet; give it generate, env or file, or run `howdah secret set %s/%[1]s`", name, b.file.Name)
		}
	}
	for _, service := range b.services {
		for name := range service.unsetSecrets() {
			if b.Layout.Secrets[name] == "" {
				b.generate(name)
			}
		}
	}
}

func (b *builder) generate(name string) {
	b.Layout.Secrets[name] = strings.ReplaceAll(uuid.NewString(), "-", "")
	b.Generated = append(b.Generated, name)
}

// unsetSecrets returns the config type and key of each secret property that the file leaves to Howdah, by the secret's name.
func (s *Service) unsetSecrets() map[string][][2]string {
	unset := map[string][][2]string{}
	for typeName, configType := range s.Definition.Config {
		for key, property := range configType.Properties {
			if _, set := s.spec.Config[typeName][key]; property.Type == pack.TypeSecret && !set {
				name := secret.NameFor(s.Name, key)
				unset[name] = append(unset[name], [2]string{typeName, key})
			}
		}
	}
	return unset
}

func (b *builder) addGenerated(service *Service, config render.Config) render.Config {
	for name, properties := range service.unsetSecrets() {
		for _, property := range properties {
			config.Set(property[0], property[1], secret.Token(name, b.Layout.Secrets[name]))
		}
	}
	return config
}

// resolveSecrets turns a value's references into tokens.
func (b *builder) resolveSecrets(value string, at yamlfile.Place) string {
	if secret.In(value) {
		at.Errorf("this holds Howdah's own stand-in for a secret; write %s instead", secret.Reference("NAME"))
	}
	for _, name := range secret.Referenced(value) {
		if _, declared := b.file.Secrets[name]; !declared && b.Layout.Secrets[name] == "" {
			at.Errorf("there is no secret %q (declare it under secrets, or run `howdah secret set`)%s", name, suggest.Hint(name, sortedKeys(b.Layout.Secrets)))
		}
	}
	// As text it would pass for a password that anyone can guess.
	for written, name := range secret.Misspelt(value) {
		if b.Layout.Secrets[name] != "" {
			at.Errorf("%s would stay as it is; write %s", written, secret.Reference(name))
		}
	}
	return secret.Resolve(value, b.Layout.Secrets)
}
