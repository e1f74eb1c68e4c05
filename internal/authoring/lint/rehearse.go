package lint

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"howdah.dev/howdah/internal/pack"
	"howdah.dev/howdah/internal/render"
)

var (
	// failedAction matches where text/template says that it stopped. A property's default is
	// a template too, so an error can hold several.
	failedAction = regexp.MustCompile(`template: [^:]*:(\d+):\d+: executing "[^"]*" at <(.*?)>: (?:error calling \w+: )?`)
	goType       = regexp.MustCompile(`can't evaluate field (\w+) in type \S+`)
)

// rehearse renders the service on made-up hosts, one template at a time: first with several
// instances of each component, and then with as few as it can have.
func (l *linter) rehearse(service *pack.Service, uses []use) {
	input := madeUpCluster(service, severalOf)
	// A default that fails everywhere is reported once, and not at each of its uses.
	for _, name := range l.properties() {
		if err := tryDefault(input, l.defaultOf(name).text); err != nil {
			l.report(l.defaultOf(name), "", err)
			configType, key := split(name)
			input.Config[configType][key] = standIn
		}
	}
	l.perform(input, uses, "")
	smallest := madeUpCluster(service, fewestOf)
	smallest.Config = input.Config
	l.perform(smallest, uses, "with as few instances as can run: ")
}

// perform tries the templates that a cluster of one shape fills in.
func (l *linter) perform(input render.Input, uses []use, shape string) {
	for _, use := range uses {
		if !use.happens(input) {
			continue
		}
		if err := try(input, use.text, use.stage); err != nil {
			l.report(use.source, shape, err)
		}
	}
	if len(l.mistakes) == 0 {
		if err := tryAll(input); err != nil {
			l.add(Mistake{File: pack.ServiceFile, Message: shape + err.Error()})
		}
	}
}

func (s stage) exists(input render.Input) bool {
	return s.component == pack.Clients || len(input.Members[s.component]) > 0
}

func (u use) happens(input render.Input) bool {
	if !u.exists(input) || u.group != "" && !u.judged.exists(input) {
		return false
	}
	if u.group == "" {
		return true
	}
	applies, _ := input.Service.Applies(input.Service.Settings[u.group], dot(input, u.judged)) // when is a use of its own
	return applies
}

func tryAll(input render.Input) error {
	output, err := render.Service(input)
	if err != nil {
		return err
	}
	software, machine := madeUpMachine(input.Service)
	_, err = render.Client(input.Cluster, input.Service, output.Record, software, machine)
	return err
}

func try(input render.Input, text string, on stage) error {
	if !strings.Contains(text, "{{") {
		return nil
	}
	_, err := input.Service.Expand(text, dot(input, on))
	return err
}

func dot(input render.Input, on stage) *render.Context {
	switch {
	case on == onClient:
		record := render.Record{}
		for key := range input.Service.Record {
			record[key] = standIn
		}
		software, machine := madeUpMachine(input.Service)
		return render.ClientDot(input.Cluster, input.Service, record, software, machine)
	case on.onHost:
		return render.Dot(input, on.component, &input.Members[on.component][0])
	}
	return render.Dot(input, on.component, nil)
}

// tryDefault fails only if no component, and not the record, could use the default.
func tryDefault(input render.Input, text string) error {
	err := try(input, text, stage{pack.Clients, false})
	for _, component := range sortedKeys(input.Members) {
		if err != nil {
			err = try(input, text, stage{component, true})
		}
	}
	return err
}

// report says in a pack's terms why a template failed, unless its line has a mistake already.
func (l *linter) report(template source, shape string, err error) {
	line, message := 1, err.Error()
	if found := failedAction.FindAllStringSubmatchIndex(message, -1); found != nil {
		first, last := found[0], found[len(found)-1]
		line, _ = strconv.Atoi(message[first[2]:first[3]])
		action, cause := message[first[4]:first[5]], message[last[1]:]
		if strings.Contains(cause, "nil pointer") {
			cause = "a record or a shared file has no host; reach one through .First or .Peers"
		}
		if len(found) > 1 {
			cause = fmt.Sprintf("a default needs %s, and %s", message[last[4]:last[5]], cause)
		}
		message = fmt.Sprintf("cannot fill in %s: %s", action, goType.ReplaceAllString(cause, "there is no field $1 here"))
	}
	mistake := l.locate(template, line)
	if !slices.ContainsFunc(l.mistakes, func(other Mistake) bool { return other.File == mistake.File && other.Line == mistake.Line }) {
		mistake.Message = shape + message
		l.add(mistake)
	}
}
