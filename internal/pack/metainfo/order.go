package metainfo

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// OrderFile says which commands wait for which. A service and a stack can each have one.
const OrderFile = "role_command_order.json"

// The commands that every script has.
const (
	Install      = "INSTALL"
	Configure    = "CONFIGURE"
	Start        = "START"
	Stop         = "STOP"
	Restart      = "RESTART"
	Status       = "STATUS"
	ServiceCheck = "SERVICE_CHECK"
)

const (
	overrideMark  = "-OVERRIDE"
	commentMarker = "_comment"
)

// The sections of an OrderFile that always apply. GlusterFS never takes the place of HDFS here.
var usualSections = []string{"general_deps", "optional_no_glusterfs"}

// sectionsWithSeveral apply where the cluster has more than one instance of a component.
var sectionsWithSeveral = map[string]string{"namenode_optional_ha": "NAMENODE", "resourcemanager_optional_ha": "RESOURCEMANAGER"}

// RoleCommand is a command for a component, or the check of a service.
type RoleCommand struct{ Role, Command string }

// CheckRole returns the role of a service's check.
func CheckRole(service string) string {
	if service = strings.ToUpper(service); service == "ZOOKEEPER" {
		service += "_QUORUM"
	}
	return service + "_" + ServiceCheck
}

// Rule is one entry of an OrderFile.
type Rule struct {
	Section string
	Waiter  RoleCommand
	For     []RoleCommand
	// Overrides drops what earlier rules have the waiter wait for.
	Overrides bool
}

// ReadOrder reads an OrderFile. Real ones repeat their comments' key, so it is not strict about that.
func ReadOrder(content []byte) ([]Rule, Findings) {
	var f Findings
	content, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), content) // what cannot be decoded is no JSON either
	var sections map[string]any
	if err := json.Unmarshal(content, &sections); err != nil && len(bytes.TrimSpace(content)) > 0 {
		line := 1
		if syntax, located := errors.AsType[*json.SyntaxError](err); located {
			line += bytes.Count(content[:max(syntax.Offset-1, 0)], []byte("\n"))
		}
		f.mistake(line, "this must be a JSON object of sections such as general_deps: %v", err)
	}
	var rules []Rule
	for _, section := range slices.Concat(usualSections, slices.Sorted(maps.Keys(sectionsWithSeveral))) {
		entries, _ := sections[section].(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			if strings.HasPrefix(key, commentMarker) {
				continue
			}
			if rule, valid := readRule(key, entries[key]); valid {
				rule.Section = section
				rules = append(rules, rule)
			} else {
				f.warn(1+bytes.Count(content[:max(bytes.Index(content, []byte(`"`+key+`"`)), 0)], []byte("\n")),
					`%s is ignored: an entry has the form "WORKER-START": ["MASTER-START"]`, key)
			}
		}
	}
	return rules, f
}

func readRule(key string, value any) (rule Rule, valid bool) {
	key, rule.Overrides = strings.CutSuffix(key, overrideMark)
	awaited, isList := value.([]any)
	rule.Waiter, valid = parseRoleCommand(key)
	for _, item := range awaited {
		text, _ := item.(string)
		one, parsed := parseRoleCommand(text)
		rule.For, valid = append(rule.For, one), valid && parsed
	}
	return rule, valid && isList
}

func parseRoleCommand(text string) (RoleCommand, bool) {
	text = strings.ToUpper(strings.TrimSpace(text))
	dash := strings.LastIndexByte(text, '-')
	if dash < 1 {
		return RoleCommand{}, false
	}
	return RoleCommand{Role: text[:dash], Command: text[dash+1:]}, true
}

// Order gives all that a command waits for, directly or not, if they are in the same operation.
type Order map[RoleCommand][]RoleCommand

// MergeOrder combines rules. Several tells whether the cluster has more than one instance of a role.
func MergeOrder(rules []Rule, several func(role string) bool) Order {
	direct := Order{}
	for _, rule := range rules {
		if role, conditional := sectionsWithSeveral[rule.Section]; conditional && !several(role) {
			continue
		}
		if rule.Overrides {
			delete(direct, rule.Waiter)
		}
		direct[rule.Waiter] = append(direct[rule.Waiter], rule.For...)
	}
	closed := Order{}
	for waiter := range direct {
		seen := map[RoleCommand]bool{waiter: true}
		for queue := slices.Clone(direct[waiter]); len(queue) > 0; queue = queue[1:] {
			if next := queue[0]; !seen[next] {
				seen[next], closed[waiter], queue = true, append(closed[waiter], next), append(queue, direct[next]...)
			}
		}
	}
	return closed
}

// Of returns what a command waits for. A restart that has no rule of its own follows those of the start.
func (o Order) Of(role, command string) []RoleCommand {
	if own, given := o[RoleCommand{role, command}]; given || command != Restart {
		return own
	}
	return o[RoleCommand{role, Start}]
}
