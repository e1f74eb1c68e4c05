package layout

import (
	"fmt"
	"slices"

	"howdah.dev/howdah/internal/cluster/spec"
	"howdah.dev/howdah/internal/pack"
)

// guard refuses a change of a component's hosts that would cost its data or its majority.
func (b *builder) guard(d demand) {
	if !d.sound {
		return
	}
	if problem := b.unsafeChange(d); problem != "" {
		d.at.Errorf("%s", problem)
		b.guessed[d.key] = true
	} else if d.Count.Quorum && d.count > 0 && d.count%2 == 0 {
		b.warn("%s needs a majority, so on %s it survives no more failures than on %d; an odd count is better", d.key, countHosts(d.count), d.count-1)
	}
}

func (b *builder) unsafeChange(d demand) string {
	before, after := b.Previous.Hosts[d.key], b.Choices.Hosts[d.key]
	gained, lost := without(after, before), without(before, after)
	if len(before) == 0 || len(gained)+len(lost) == 0 || d.dormant {
		return ""
	}
	_, converts := d.Hooks[pack.HookConvert]
	_, joins := d.Hooks[pack.HookJoin]
	holds := fmt.Sprintf("%s holds its data on %s", d.key, spec.SomeOf(before))
	switch hasData := b.Initialised[d.key]; {
	case hasData && d.Count.Fixed:
		return fmt.Sprintf("%s, and its pack has no way to move it or change its count (this file would run it on %s); keep those hosts, or remove the whole service",
			holds, someOrNone(after))
	case hasData && d.Init != nil && d.Init.Join != nil && len(lost) == len(before):
		return fmt.Sprintf("%s, and this file would run it on %s; new instances copy the data from one that stays, so keep a host until they have joined",
			holds, someOrNone(after))
	case hasData && converts && len(before) > 1 && len(after) == 1 && !b.Alone[d.key]:
		return fmt.Sprintf("%s, and cannot go back to one instance once it has had several; to give up %s, name another host in its place",
			holds, spec.SomeOf(lost))
	// While the component that it serves has never had a peer, nothing relies on the quorum.
	case d.Count.Quorum && !joins && len(after) > 0 && max(len(gained), len(lost)) > 1 && !b.Alone[Key(d.service.Name, d.Count.WithSeveral)]:
		return fmt.Sprintf("%s keeps its majority only if it gains and loses at most one host at a time, and this file adds %s and takes away %s; apply the change in steps",
			d.key, someOrNone(gained), someOrNone(lost))
	}
	return ""
}

// requireSeveralUse reports the records that a component lacks now that it has several instances.
func (b *builder) requireSeveralUse(d demand) {
	service := d.service
	for _, use := range d.SeveralUse {
		if d.count < 2 || service.sources[use] != nil {
			continue
		}
		service.broken = true
		if _, named := b.recordFor(service, use); named || !d.sound || b.unusable[use] {
			continue // the cause has been reported
		}
		advice := fmt.Sprintf("add `uses: {%s: %[1]s}` to %s", use, service.Name)
		if service.Definition.Uses[use].Auto {
			advice = fmt.Sprintf("add `%s: {}` to the services, or name a record with `uses: {%[1]s: RECORD}`", use)
		} else if b.sources[use] == nil {
			advice += fmt.Sprintf(", and `%s: {}` to the services", use)
		}
		d.at.Errorf("%s needs %s to run on %s; %s", d.key, use, countHosts(d.count), advice)
	}
}

func without(hosts, others []string) []string {
	excluded := map[string]bool{}
	for _, host := range others {
		excluded[host] = true
	}
	return slices.DeleteFunc(slices.Clone(hosts), func(host string) bool { return excluded[host] })
}

func someOrNone(hosts []string) string {
	if len(hosts) == 0 {
		return "no host"
	}
	return spec.SomeOf(hosts)
}
