package layout

import (
	"fmt"
	"strconv"
	"strings"

	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/internal/yamlfile"
)

// usualPorts is how many a worker listens on.
const usualPorts = 8

type claim struct {
	owner *render.Ref
	port  *render.Port
}

// checkPorts reports each pair of settings that give one host the same port twice.
func (b *builder) checkPorts() {
	type socket struct {
		host   string
		number int
	}
	claims := make(map[socket]claim, usualPorts*len(b.file.Members))
	for i := range b.Others {
		instance := &b.Others[i]
		for n, port := range instance.Ports {
			claims[socket{instance.Host, port.Number}] = claim{&instance.Ref, &instance.Ports[n]}
		}
	}
	reported := map[[2]string]bool{}
	for _, service := range b.Services {
		if service.Output == nil {
			continue
		}
		for i := range service.Instances {
			instance := &service.Instances[i]
			if b.guessed[Key(instance.Service, instance.Component)] {
				continue
			}
			for n, port := range instance.Ports {
				mine, place := claim{&instance.Ref, &instance.Ports[n]}, socket{instance.Host, port.Number}
				if earlier, taken := claims[place]; taken {
					if pair := [2]string{earlier.port.Setting, port.Setting}; !reported[pair] {
						reported[pair] = true
						b.reportClash(earlier, mine)
					}
				}
				claims[place] = mine
			}
		}
	}
}

// reportClash points at a line that sets one of the two ports, if there is one.
func (b *builder) reportClash(first, second claim) {
	at := b.services[second.owner.Service].at
	if places := append(b.placesOfPort(second), b.placesOfPort(first)...); len(places) > 0 {
		at = places[0]
	}
	at.Errorf("port %d on %s is wanted by both %s and %s", second.port.Number, second.owner.Host, b.describe(first), b.describe(second))
}

func (b *builder) placesOfPort(c claim) []yamlfile.Place {
	if c.owner.Cluster != b.file.Name {
		return nil
	}
	configType, key, _ := strings.Cut(c.port.Setting, "/")
	var places []yamlfile.Place
	for _, setting := range b.services[c.owner.Service].settings(configType, key) {
		if number, _ := strconv.Atoi(setting.value); number == c.port.Number {
			places = append(places, setting.at)
		}
	}
	return places
}

func (b *builder) describe(c claim) string {
	owner := Key(c.owner.Service, c.owner.Component)
	if c.owner.Cluster != b.file.Name {
		owner += " of the cluster " + c.owner.Cluster
	}
	return fmt.Sprintf("%s (%s)", owner, c.port.Setting)
}
