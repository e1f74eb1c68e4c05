package spec

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"howdah.dev/howdah/internal/yamlfile"
)

var plainScalar = regexp.MustCompile(`^[A-Za-z/][\w./-]*$`)

// Write returns a cluster file in which every service takes its defaults. Of each host it takes the name and the rack.
func Write(name, stack string, hosts []HostEntry, services []string) ([]byte, error) {
	text := fmt.Appendf(nil, "# `howdah plan -f FILE` shows what this file would do, and `howdah apply -f FILE` does it.\n"+
		"name: %s\nstack: %s\n\n# A host can have a rack and disks, as in {name: w1, rack: /r1, disks: [/data/1]}.\nhosts:\n", scalar(name), scalar(stack))
	for _, host := range hosts {
		if host.Rack == "" {
			text = fmt.Appendf(text, "  - %s\n", scalar(host.Name))
		} else {
			text = fmt.Appendf(text, "  - {name: %s, rack: %s}\n", scalar(host.Name), scalar(host.Rack))
		}
	}
	text = append(text, "\n# {} takes every default. Give `components` to choose hosts, and `config` to set values.\nservices:\n"...)
	for _, service := range services {
		text = fmt.Appendf(text, "  %s: {}\n", scalar(service))
	}
	// The line would mean nothing to someone who has not seen the file.
	if problems, found := errors.AsType[yamlfile.Problems](Parse(text).Err()); found {
		return nil, errors.New(problems[0].Message)
	}
	return text, nil
}

func scalar(text string) string {
	if plainScalar.MatchString(text) && !strings.EqualFold(text, "null") {
		return text
	}
	return strconv.Quote(text)
}
