package spec

import (
	"maps"
	"path"
	"slices"
	"strings"

	"howdah.dev/howdah/internal/hostrange"
	"howdah.dev/howdah/internal/suggest"
	"howdah.dev/howdah/internal/yamlfile"
)

// Excuse keeps Select quiet about a host whose misspelling under hosts has been reported.
func (f *File) Excuse(name string) { f.excused[name] = true }

// Select returns the hosts that a selector at the given place chooses, in the order
// of the file. If part of it chooses nothing, that is reported and sound is false.
// It is also false if an earlier mistake leaves the choice in doubt.
func (f *File) Select(selector Selector, at yamlfile.Place) (hosts []Host, sound bool) {
	named, sound := f.named(selector.Hosts, at.At("hosts"))
	if at.At("hosts").Given() && len(selector.Hosts) == 0 {
		at.At("hosts").Errorf("hosts is empty; name some, or leave the key out to allow all")
		sound = false
	}
	labelsInDoubt := len(selector.On) > 0 && (f.lacksHosts || f.At("hosts").Flawed())
	for key, value := range selector.On {
		if wanted := label(key, value); !f.labels[wanted] && !labelsInDoubt {
			at.At("on", key).Errorf("no host has the label %q%s", wanted, suggest.Hint(wanted, slices.Collect(maps.Keys(f.labels))))
			sound = false
		}
	}
	sound = sound && !f.lacksHosts && !labelsInDoubt && !at.At("hosts").Flawed() && !at.At("on").Flawed()
	hosts = slices.DeleteFunc(slices.Clone(named), func(host Host) bool { return !host.has(selector.On) })
	if sound && len(hosts) == 0 {
		at.Errorf("no host meets all of these conditions")
	}
	return hosts, sound && len(hosts) > 0
}

func label(key, value string) string { return key + ": " + value }

func (h Host) has(labels map[string]string) bool {
	for key, wanted := range labels {
		if value, found := h.Labels[key]; !found || value != wanted {
			return false
		}
	}
	return true
}

// named returns the hosts that fit any of the patterns, or all if there are none.
func (f *File) named(patterns []string, at yamlfile.Place) (hosts []Host, sound bool) {
	if len(patterns) == 0 {
		return f.Members, true
	}
	sound = true
	var indexes []int
	for i, written := range patterns {
		expanded, err := hostrange.Expand(canonical(written))
		if err != nil {
			at.At(i).Errorf("%v", err)
			sound = false
		}
		var unknown []string
		for _, pattern := range expanded {
			found := f.match(pattern)
			indexes, sound = append(indexes, found...), sound && len(found) > 0
			if len(found) == 0 && !f.lacksHosts && !f.excused[pattern] {
				unknown = append(unknown, pattern)
			}
		}
		if len(unknown) > 0 {
			at.At(i).Errorf("this cluster has no host %s%s", SomeOf(unknown), suggest.Hint(unknown[0], slices.Collect(maps.Keys(f.byName))))
		}
	}
	slices.Sort(indexes)
	for _, index := range slices.Compact(indexes) {
		hosts = append(hosts, f.Members[index])
	}
	return hosts, sound
}

// match returns the indexes of the hosts that fit a pattern.
func (f *File) match(pattern string) (indexes []int) {
	if index, found := f.byName[pattern]; found {
		return []int{index}
	}
	if !strings.ContainsAny(pattern, "*?") {
		return nil
	}
	for i, host := range f.Members {
		if matched, _ := path.Match(pattern, host.Name); matched { // a bad pattern matches nothing
			indexes = append(indexes, i)
		}
	}
	return indexes
}
