package console

import (
	"fmt"
	"html/template"
	"slices"
	"strings"
	"time"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/hostrange"
)

// functions are for templates. None returns HTML, so whatever they are given stays text.
func (w words) functions() template.FuncMap {
	return template.FuncMap{
		"t": w.t, "n": w.n, "say": w.say, "label": w.label, "ago": w.ago, "took": w.took, "hosts": w.hosts,
		"asset": assetPath, "path": path, "query": withQuery, "join": strings.Join, "has": slices.Contains[[]string],
		"bytes": byteSize, "amount": amount, "percent": percent, "setting": settingName,
		"short": func(id string) string { return id[:min(len(id), 12)] },
		"pieces": func(text string) []string {
			if strings.Count(text, "`")%2 == 1 {
				return []string{text}
			}
			return strings.Split(text, "`")
		},
		"mebibytes": func(count int) string { return byteSize(int64(count) << 20) },
		"split":     func(text string) []string { return strings.Split(strings.TrimSuffix(text, "\n"), "\n") },
		"odd":       func(number int) bool { return number%2 == 1 },
		"minus":     func(a, b int) int { return a - b },
		"lineOf":    lineClass,
		"release":   releasePath,
		"list":      func(items ...any) []any { return items },
	}
}

func (w words) ago(then time.Time) string {
	since := time.Since(then)
	switch {
	case since < -time.Second:
		return w.t("in %s", w.span(-since))
	case since < 5*time.Second:
		return w.t("just now")
	}
	return w.t("%s ago", w.span(since))
}

func (w words) span(length time.Duration) string {
	switch {
	case length < time.Minute:
		return w.t("%d s", int(length.Seconds()))
	case length < 2*time.Hour:
		return w.t("%d min", int(length.Round(time.Minute).Minutes()))
	case length < 48*time.Hour:
		return w.t("%d h", int(length.Hours()))
	}
	return w.t("%d days", int(length.Hours()/24))
}

// took counts up to now if there is no end yet.
func (w words) took(from, to time.Time) string {
	if to.IsZero() {
		to = time.Now()
	}
	switch length := to.Sub(from); {
	case from.IsZero():
		return ""
	case length < 10*time.Second:
		return w.t("%.1f s", length.Seconds())
	default:
		return w.span(length)
	}
}

// hosts words a list of any length in one line.
func (w words) hosts(names []string) string {
	const mostRanges = 8
	ranges := hostrange.Fold(names)
	if len(ranges) > mostRanges {
		return w.t("%s and more, %d in all", strings.Join(ranges[:mostRanges], ", "), len(names))
	}
	return strings.Join(ranges, ", ")
}

func byteSize(size int64) string {
	value, units := float64(size), []string{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"}
	for value >= 1024 {
		value, units = value/1024, units[1:]
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", value), ".0") + " " + units[0]
}

func amount(resource string, value int64) string {
	switch resource {
	case client.ResourceStorage:
		return byteSize(value)
	case client.ResourceMemory:
		return byteSize(value << 20)
	}
	return fmt.Sprint(value)
}

func percent(usage client.Usage) int {
	if usage.Total <= 0 {
		return 0
	}
	return int(min(max(100*float64(usage.Used)/float64(usage.Total), 0), 100))
}

func settingName(setting client.Setting) string {
	return strings.Join(slices.DeleteFunc([]string{setting.Service, setting.Group, setting.Name}, func(part string) bool { return part == "" }), " › ")
}

// lineClass tells the lines of a unified diff apart.
func lineClass(line string) string {
	return map[string]string{"+": "added", "-": "removed", "@": "gap"}[line[:min(len(line), 1)]]
}

func releasePath(id string) string {
	name, version, _ := strings.Cut(id, "/")
	return path("store", "packs", name, version)
}
