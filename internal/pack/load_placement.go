package pack

import (
	"maps"
	"slices"

	"howdah.dev/howdah/internal/yamlfile"
)

// placement checks what decides how many instances a component has, and where.
func (v validator) placement(at yamlfile.Place, name string, component Component) {
	count := component.Count
	if count.Min < 0 || count.Max != 0 && count.Max < count.Min {
		at.At("count").Errorf("min must be between 0 and max")
	} else if slices.ContainsFunc(count.Default, func(n int) bool { return n < count.Min || count.Max != 0 && n > count.Max }) {
		at.At("count", "default").Errorf("each default must be between min and max")
	}
	if count.WithSeveral != "" {
		v.withSeveral(at.At("count", "with_several"), name, count.WithSeveral)
	}
	if component.Beside != "" {
		v.beside(at, name, component)
	}
	for i, use := range component.SeveralUse {
		if at := at.At("several_use", i); known(at, "use", use, v.Uses) && !v.Uses[use].Optional {
			at.Errorf("%s is needed with one instance too; make the use optional, or leave it out here", use)
		}
	}
}

func (v validator) withSeveral(at yamlfile.Place, name, other string) {
	switch followed := v.Components[other]; {
	case !known(at, "component", other, v.Components):
	case other == name:
		at.Errorf("with_several must name another component than %s", name)
	case given(followed.Beside, followed.Count.WithSeveral) > 0:
		at.Errorf("the count of %s follows another component's; name one that has neither beside nor with_several", other)
	case followed.Count.Max == 1:
		at.Errorf("%s has at most one instance, so %s would never run", other, name)
	}
}

func (v validator) beside(at yamlfile.Place, name string, component Component) {
	other, count := component.Beside, component.Count
	switch {
	case !known(at.At("beside"), "component", other, v.Components):
		return
	case other == name:
		at.At("beside").Errorf("%s cannot run beside itself", name)
	case v.Components[other].Beside != "":
		at.At("beside").Errorf("%s runs beside %s itself; name a component that is placed on its own", other, v.Components[other].Beside)
	}
	if count.Min != 0 || count.Max != 0 || len(count.Default) > 0 || count.Fixed || count.Quorum {
		at.At("count").Errorf("%s has an instance beside each of %s, so its count can hold only with_several", name, other)
	}
	if slices.Contains(component.After, other) {
		at.At("after").Errorf("%s starts right after the %s that it is beside, and need not wait for all of them; leave %[2]s out here", name, other)
	}
}

func (v validator) uses(at yamlfile.Place) {
	claimed := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(v.Uses)) {
		use := v.Uses[name]
		if use.Auto && !use.Optional && !at.At(name).Flawed() {
			at.At(name, "auto").Errorf("auto goes with optional: a use that is needed always takes the record of its name")
		}
		if use.Claim == "" {
			continue
		}
		v.identifier(at.At(name, "claim"), use.Claim)
		if earlier, taken := claimed[use.Claim]; taken {
			at.At(name, "claim").Errorf("the use %s claims a %s already, and a service can have only one", earlier, use.Claim)
		}
		claimed[use.Claim] = name
	}
}
