package blueprint

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"howdah.dev/howdah/internal/cluster/spec"
	"howdah.dev/howdah/internal/yamlfile"
)

const commentWidth = 120

var plain = regexp.MustCompile(`^[A-Za-z/][\w./-]*$`)

func scalar(text string) string {
	if plain.MatchString(text) && !strings.EqualFold(text, "null") {
		return text
	}
	return strconv.Quote(text)
}

// write puts the hosts down itself, as editing them in one by one would take quadratic time.
func (c *converter) write() ([]byte, error) {
	if err := c.err(); err != nil {
		return nil, err
	}
	text := fmt.Appendf(nil, "name: %s\nstack: %s\n\nhosts:\n", scalar(c.file.Name), scalar(c.file.Stack))
	for _, host := range c.file.Hosts {
		text = fmt.Appendf(text, "  - {name: %s, ", scalar(host.Name))
		if host.Rack != "" {
			text = fmt.Appendf(text, "rack: %s, ", scalar(host.Rack))
		}
		if len(host.DataDirs) > 0 {
			var dirs []string
			for _, dir := range host.DataDirs {
				dirs = append(dirs, scalar(dir))
			}
			text = fmt.Appendf(text, "data_dirs: [%s], ", strings.Join(dirs, ", "))
		}
		text = fmt.Appendf(text, "labels: {%s: %s}}\n", groupLabel, scalar(host.Labels[groupLabel]))
	}
	text = append(text, "\nservices:\n"...)
	for _, name := range sortedKeys(c.file.Services) {
		text = fmt.Appendf(text, "  %s: {}\n", scalar(name))
	}
	// A line would mean nothing to someone who has not seen the file.
	if problems, found := errors.AsType[yamlfile.Problems](spec.Parse(text).Err()); found {
		return nil, refuse(ErrInvalid, "%s", problems[0].Message)
	}
	text, err := spec.Rewrite(text, c.file)
	if err != nil {
		return nil, refuse(ErrInvalid, "%v", err)
	}
	return append(text, c.comments()...), nil
}

// comments keeps the omissions with the cluster, for whoever reads its file later.
func (c *converter) comments() string {
	var text strings.Builder
	if len(c.omissions) > 0 {
		text.WriteString("\n# This file was made from an Ambari blueprint. It lacks the following, or has it in another way.\n")
	}
	for _, omission := range c.omissions {
		fmt.Fprintf(&text, "#\n# %s:\n", oneLine(omission.Why))
		line := "#  "
		for i, what := range omission.What {
			if i > 0 && len(line)+len(what) > commentWidth {
				text.WriteString(line + "\n")
				line = "#  "
			}
			line += " " + oneLine(what) + ","
		}
		text.WriteString(strings.TrimSuffix(line, ",") + "\n")
	}
	return text.String()
}

// oneLine keeps a name from ending its comment.
func oneLine(text string) string {
	return strings.Map(func(r rune) rune {
		if !strconv.IsPrint(r) {
			return '?'
		}
		return r
	}, text)
}
