package ambari

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/blueprint"
	"howdah.dev/howdah/internal/cluster/spec"
	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/internal/secret"
	"howdah.dev/howdah/internal/suggest"
)

// draft is the next version of a cluster's file. All of it is saved, or nothing.
type draft struct {
	*cluster
	base    savedFile
	want    spec.Cluster
	secrets map[string]string
}

func (cl *cluster) draft() (*draft, error) {
	base, err := cl.saved()
	return &draft{cluster: cl, base: base, want: spec.Parse(base.source).Cluster, secrets: map[string]string{}}, err
}

func (d *draft) commit(note string) (client.SaveResult, error) {
	source, err := spec.Rewrite(d.base.source, d.want)
	if err != nil {
		return client.SaveResult{}, invalid("nothing was saved: %v", err)
	}
	saved, err := d.save(d.base, source, d.secrets, note)
	return saved, withoutLines(err)
}

// withoutLines rewords the mistakes in a cluster file for someone who has not seen it.
func withoutLines(err error) error {
	refusal, refused := errors.AsType[*client.Error](err)
	if !refused || len(refusal.Mistakes) == 0 {
		return err
	}
	var messages []string
	for _, mistake := range refusal.Mistakes {
		messages = append(messages, mistake.Message)
	}
	return invalid("nothing has changed: %s", strings.Join(slices.Compact(messages), "; "))
}

// desire is one of the desired configs of a body. Without properties, its tag must be known.
type desire struct {
	*configType
	tag, note  string
	properties map[string]string
}

func (cl *cluster) readDesire(item any) (desire, error) {
	types, err := cl.configs()
	if err != nil {
		return desire{}, err
	}
	object, names := asObject(item), []string{}
	for _, t := range types {
		names = append(names, t.name)
	}
	name := text(object["type"])
	index := slices.Index(names, name)
	if index < 0 {
		return desire{}, invalid("no service of %s has the config type %q%s", cl.Name, name, suggest.Hint(name, names))
	}
	for attribute, keys := range asObject(object["properties_attributes"]) {
		if len(asObject(keys)) > 0 {
			return desire{}, invalid("marking keys as %s with properties_attributes is not supported", attribute)
		}
	}
	d := desire{configType: types[index], tag: text(object["tag"]), note: text(object["service_config_version_note"])}
	if object["properties"] != nil {
		d.properties, err = texts("the properties of "+name, object["properties"])
	}
	return d, err
}

// replace takes the whole of a type, and changes config only where that differs from what a caller was shown.
// So defaults and what Howdah sets do not become the user's values by being written back.
func (d *draft) replace(t *configType, config *render.Config, group string, shown, given map[string]string) (changed bool, _ error) {
	target := func(key string) string { return cmp.Or(t.aliases[key], t.own+"/"+key) }
	for key := range shown {
		own, ownKey, _ := strings.Cut(target(key), "/")
		_, set := (*config)[own][ownKey]
		if set && !slices.ContainsFunc(t.keysFor(target(key)), func(other string) bool { _, kept := given[other]; return kept }) {
			delete((*config)[own], ownKey)
			changed = true
		}
	}
	for _, key := range sortedKeys(given) {
		if before, had := shown[key]; had && (before == given[key] || blueprint.IsHidden(given[key])) {
			continue
		} else if blueprint.IsHidden(given[key]) {
			return false, invalid("%s refers to a password that %s does not have", key, t.name)
		} else if group != "" && strings.HasPrefix(key, "DELETED_") {
			return false, invalid("%s is not supported: a group cannot take a key away", key)
		}
		name, value, err := blueprint.Translate(t.service, t.own+"/"+key, given[key])
		if err != nil {
			return false, invalid("%s: %v", key, err)
		}
		own, ownKey, _ := strings.Cut(name, "/")
		if _, has := t.service.Config[own]; !has {
			return false, invalid("%s has no equivalent: of %s, Howdah has only %s", key, t.name, strings.Join(sortedKeys(t.aliases), ", "))
		}
		if called := blueprint.SecretFor(t.service, group, name, value); called != "" {
			d.secrets[called], value = value, secret.Reference(called)
		}
		config.Set(own, ownKey, value)
		changed = true
	}
	return changed, nil
}

func (cl *cluster) setConfig() (answer, error) {
	changes, err := cl.changes()
	if err != nil {
		return answer{}, err
	}
	d, err := cl.draft()
	if err != nil {
		return answer{}, err
	}
	var desires []desire
	note := ""
	for _, ch := range changes {
		if err := ch.only("Clusters/desired_config", "Clusters/desired_configs"); err != nil {
			return answer{}, err
		}
		for _, item := range slices.Concat(asList(ch.properties["Clusters/desired_config"]), asList(ch.properties["Clusters/desired_configs"])) {
			wanted, err := cl.readDesire(item)
			if err == nil {
				err = d.fulfil(wanted)
			}
			if err != nil {
				return answer{}, err
			}
			desires, note = append(desires, wanted), cmp.Or(note, wanted.note, text(ch.info["context"]))
		}
	}
	if len(desires) == 0 {
		return answer{}, invalid("give Clusters/desired_config, which is all of a cluster that can be set")
	}
	saved, err := d.commit(note)
	var configurations []any
	for i := 0; i < len(desires) && err == nil; i++ {
		if wanted := desires[i]; wanted.tag != "" {
			_, err = cl.enter(cl.ctx, kindTag, cl.Name, wanted.name+"/"+wanted.tag, strconv.FormatInt(saved.Version.Number, 10))
		}
		configurations = append(configurations, map[string]any{"clusterName": cl.Name, "type": desires[i].name, "versionTag": desires[i].tag, "version": saved.Version.Number})
	}
	return answer{http.StatusOK, map[string]any{"resources": []any{map[string]any{
		"configurations": configurations, "service_config_version": saved.Version.Number, "service_config_version_note": note,
	}}}}, err
}

func (d *draft) fulfil(wanted desire) error {
	service, has := d.want.Services[wanted.service.Name]
	standing, err := wanted.standing()
	if err != nil || !has {
		return cmp.Or(err, invalid("the newest version of %s has no %s", d.Name, wanted.service.Name))
	}
	given := wanted.properties
	known := slices.IndexFunc(wanted.tags, func(t tag) bool { return t.name == wanted.tag })
	if given == nil && known < 0 {
		return invalid("%s has no tag %q; give its properties", wanted.name, wanted.tag)
	} else if given == nil {
		if given, err = d.propertiesAt(wanted.configType, wanted.tags[known].version); err != nil {
			return err
		}
	}
	// What the caller read is the saved version, whatever an earlier part of the body has changed.
	shown := wanted.configType.properties(standing, d.base.Services[wanted.service.Name].Config)
	changed, err := d.replace(wanted.configType, &service.Config, "", shown, given)
	if changed && known >= 0 && wanted.properties != nil {
		return invalid("Configuration with tag '%s' exists for '%s'", wanted.tag, wanted.name)
	}
	d.want.Services[wanted.service.Name] = service
	return err
}
