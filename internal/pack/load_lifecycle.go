package pack

import (
	"regexp"
	"slices"
	"strings"

	"howdah.dev/howdah/internal/suggest"
	"howdah.dev/howdah/internal/yamlfile"
)

var (
	questions = []string{HookMayStop, HookMayLeave, HookSurvey, HookPreviewMove}
	hookNames = slices.Concat(OwnHooks, questions, []string{HookLeave, HookRest, HookDrain, HookConfirmMove, HookRepair, HookReady, HookBeginUpgrade, HookFinalizeUpgrade})
)

func (v validator) lifecycle(at yamlfile.Place, component Component) {
	if component.Role != nil {
		v.role(at.At("role"), *component.Role)
	}
	for name := range component.Hooks {
		v.hook(at.At("hooks", name), name, component)
	}
	if component.RollByRack && component.Count.Quorum {
		at.At("roll_by_rack").Errorf("a quorum restarts one instance at a time, so it cannot roll by rack")
	}
	v.templateList(at.At("upgrade_args"), component.UpgradeArgs)
	if component.AfterGrowth != "" {
		known(at.At("after_growth"), "command", component.AfterGrowth, v.Commands)
	}
}

func (v validator) init(at yamlfile.Place, component Component) {
	init := component.Init
	if component.Data == nil || len(init.Evidence) == 0 || init.Verb == "" {
		at.Errorf("init needs a verb, evidence, and data in its component")
	}
	v.patterns(at.At("evidence"), init.Evidence)
	v.run(at.At("run"), init.Run)
	if init.Join != nil {
		v.run(at.At("join"), *init.Join)
	} else if init.Once && !at.Flawed() {
		at.At("once").Errorf("once needs a join, by which the other instances get their data")
	}
}

func (v validator) role(at yamlfile.Place, role Role) {
	v.templateMap(at, map[string]string{"tcp": role.TCP, "http": role.HTTP})
	if at.Flawed() {
		return
	}
	if given(role.TCP, role.HTTP) != 1 {
		at.Errorf("a role needs either tcp or http")
	} else if role.Send != "" && role.TCP == "" {
		at.At("send").Errorf("send goes with tcp, not with http")
	}
	if pattern, err := regexp.Compile(role.Match); err != nil {
		at.At("match").Errorf("%v", err)
	} else if pattern.NumSubexp() == 0 {
		at.At("match").Errorf(`match needs a group around the role, as in 'state: (\w+)'`)
	}
	if len(role.Leaders) == 0 {
		at.At("leaders").Errorf("leaders must list the roles that lead")
	}
	for i, leader := range role.Leaders {
		if lower := strings.ToLower(leader); leader != lower {
			at.At("leaders", i).Errorf("roles are compared in lower case, so write %q", lower)
		}
	}
}

func (v validator) hook(at yamlfile.Place, name string, component Component) {
	if !slices.Contains(hookNames, name) {
		at.Errorf("unknown hook %q%s", name, suggest.Hint(name, hookNames))
		return
	}
	hook := component.Hooks[name]
	v.action(at, hook.Action)
	if hook.Title == "" && !at.Flawed() {
		at.At("title").Missing()
	}
	if hook.In != "" && slices.Contains(OwnHooks, name) {
		at.At("in").Errorf("%s runs in the instance that it is about, so it takes no in", name)
	} else if hook.In != "" {
		known(at.At("in"), "component", hook.In, v.Components)
	}
	switch {
	case slices.Contains(questions, name) && hook.Run != nil:
		at.At("run").Errorf("%s is a question, which only a capability can answer", name)
	case name == HookHandover && component.Role == nil:
		at.Errorf("handover needs a role in its component, which tells the instance that leads")
	case name == HookConvert && component.Init == nil:
		at.Errorf("convert needs an init in its component, whose evidence tells the instance that holds the data")
	}
}
