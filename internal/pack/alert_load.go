package pack

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"howdah.dev/howdah/internal/yamlfile"
)

// Limit reads an alert's Above, once its template is filled in.
func (a Alert) Limit(above string) (float64, error) {
	if a.Above == "" {
		return 0, nil
	}
	limit, err := strconv.ParseFloat(strings.TrimSpace(above), 64)
	switch {
	case err != nil || math.IsNaN(limit) || math.IsInf(limit, 0):
		return 0, fmt.Errorf("above must be a number, not %q", above)
	case a.When == WhenDiskUsed && (limit < 0 || limit >= 100):
		return 0, fmt.Errorf("above must be a percentage below 100, not %q", above)
	}
	return limit, nil
}

// monitoring checks a component's alerts and the paths of its metrics.
func (v validator) monitoring(at yamlfile.Place, component Component) {
	for name, port := range component.Ports {
		if port.Metrics != "" && (!strings.HasPrefix(port.Metrics, "/") || strings.ContainsAny(port.Metrics, "?#%{ \t\n")) {
			at.At("ports", name, "metrics").Errorf("%q is not a plain path such as /metrics", port.Metrics)
		}
	}
	taken := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(component.Alerts)) {
		alert, at := component.Alerts[name], at.At("alerts", name)
		v.alert(at, name, alert, component)
		// A disk can have a warning and a higher, critical limit.
		if first := taken[alert.When]; first != "" && alert.When != "" && alert.When != WhenDiskUsed {
			at.At("when").Errorf("the alert %s is already raised when %s", first, alert.When)
		}
		taken[alert.When] = name
	}
}

func (v validator) alert(at yamlfile.Place, name string, alert Alert, component Component) {
	v.identifier(at, name)
	v.templateMap(at, map[string]string{"tcp": alert.TCP, "http": alert.HTTP, "above": alert.Above})
	oneOf(at.At("severity"), "severity", alert.Severity, SeverityWarning, SeverityCritical)
	oneOf(at.At("when"), "condition", alert.When, WhenDown, WhenQuorumAtRisk, WhenNoLeader, WhenDiskUsed)
	if _, err := alert.Limit(alert.Above); err != nil && !isTemplate(alert.Above) {
		at.At("above").Errorf("%v", err)
	}
	switch {
	case at.Flawed():
	case alert.Severity == "":
		at.At("severity").Missing()
	case alert.Summary == "":
		at.At("summary").Missing()
	case name == AlertAgentLost || name == AlertOperationPaused || name == WhenDown && alert.When != WhenDown:
		at.Errorf("Howdah has an alert of its own named %s, so choose another name", name)
	case given(alert.When, alert.TCP, alert.HTTP) != 1:
		at.Errorf("an alert needs exactly one of when, tcp and http")
	case alert.Send != "" && alert.TCP == "":
		at.At("send").Errorf("send goes with tcp")
	case alert.When == "":
		alert.checkProbe(at, component)
	default:
		alert.checkCondition(at, component)
	}
}

func (a Alert) checkProbe(at yamlfile.Place, component Component) {
	switch pattern, err := regexp.Compile(a.Match); {
	case a.Match == "":
		at.At("match").Missing()
	case err != nil:
		at.At("match").Errorf("%v", err)
	case pattern.NumSubexp() == 0 && (a.Above != "" || a.showsValue()):
		at.At("match").Errorf(`above and %s need a group around a number in match, as in 'missing: (\d+)'`, ValueMark)
	case a.LeaderOnly && component.Role == nil:
		at.At("leader_only").Errorf("leader_only needs a role in its component, which tells the instance that leads")
	}
}

func (a Alert) checkCondition(at yamlfile.Place, component Component) {
	switch disk := a.When == WhenDiskUsed; {
	case a.Match != "" || a.LeaderOnly:
		at.Errorf("match and leader_only go with tcp or http, not with when")
	case !disk && (a.Above != "" || a.showsValue()):
		at.Errorf("%s finds no number, so it takes neither above nor %s", a.When, ValueMark)
	case disk && a.Above == "":
		at.At("above").Missing()
	case disk && component.Data == nil:
		at.At("when").Errorf("%s needs data in its component", a.When)
	case a.When == WhenQuorumAtRisk && !component.Count.Quorum:
		at.At("when").Errorf("%s needs quorum in its component's count", a.When)
	case a.When == WhenNoLeader && component.Role == nil:
		at.At("when").Errorf("%s needs a role in its component", a.When)
	}
}

func (a Alert) showsValue() bool { return strings.Contains(a.Summary+a.Hint, ValueMark) }
