// Package predicate reads the conditions of Ambari's API, such as Hosts/cpu_count>=4&Hosts/os_type.in(a,b).
package predicate

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// deepest bounds the nesting of brackets and negations.
const deepest = 32

// Lookup returns the values that a property has. A comparison holds if it does for one of them.
type Lookup func(property string) ([]string, error)

// Predicate is a condition that has been read. The zero value always holds.
type Predicate struct {
	// Properties lists those that it looks at.
	Properties []string
	holds      condition
}

type condition func(values map[string][]string) bool

// Parse reads a condition. From the loosest to the tightest, its operators are |, &, ! and the comparisons.
func Parse(text string) (Predicate, error) {
	if strings.TrimSpace(text) == "" {
		return Predicate{}, nil
	}
	p := parser{rest: text}
	holds := p.either()
	if p.rest != "" {
		p.fail("expected & or |")
	}
	if p.err != nil {
		return Predicate{}, fmt.Errorf("cannot read the predicate %q: %w", text, p.err)
	}
	return Predicate{Properties: p.properties, holds: holds}, nil
}

// Holds asks for every property, so that an unknown one is an error whatever the others are.
func (p Predicate) Holds(lookup Lookup) (_ bool, err error) {
	values := map[string][]string{}
	for _, property := range p.Properties {
		if values[property], err = lookup(property); err != nil {
			return false, err
		}
	}
	return p.holds == nil || p.holds(values), nil
}

type parser struct {
	rest       string
	depth      int
	properties []string
	err        error
}

func (p *parser) fail(problem string) condition {
	if p.rest != "" {
		problem += " before " + strconv.Quote(p.rest)
	}
	p.err, p.rest = cmp.Or(p.err, errors.New(problem)), ""
	return nil
}

func (p *parser) take(token string) (found bool) {
	p.rest, found = strings.CutPrefix(strings.TrimSpace(p.rest), token)
	return found
}

func (p *parser) either() condition { return p.joined("|", true, p.both) }
func (p *parser) both() condition   { return p.joined("&", false, p.single) }

// joined has the deciding outcome as soon as one of its parts does.
func (p *parser) joined(operator string, deciding bool, part func() condition) condition {
	parts := []condition{part()}
	for p.take(operator) {
		parts = append(parts, part())
	}
	return func(values map[string][]string) bool {
		return slices.ContainsFunc(parts, func(holds condition) bool { return holds(values) == deciding }) == deciding
	}
}

func (p *parser) single() condition {
	if p.depth > deepest {
		return p.fail(fmt.Sprintf("it nests more than %d levels deep", deepest))
	}
	p.depth++
	defer func() { p.depth-- }()
	switch {
	case p.take("!"):
		inner := p.single()
		return func(values map[string][]string) bool { return !inner(values) }
	case p.take("("):
		inner := p.either()
		if !p.take(")") {
			return p.fail("expected )")
		}
		return inner
	}
	return p.comparison()
}

var (
	function = regexp.MustCompile(`^([^=<>!&|()]+)\.(in|isEmpty|matches)\(((?:[^()]|\([^()]*\))*)\)`)
	relation = regexp.MustCompile(`^([^=<>!&|()]+)(!=|<=|>=|=|<|>)([^&|()]*)`)
)

func (p *parser) comparison() condition {
	found := function.FindStringSubmatch(p.rest)
	if found == nil {
		found = relation.FindStringSubmatch(p.rest)
	}
	if found == nil {
		return p.fail("expected a comparison such as Hosts/host_name=w1")
	}
	property, operator, operand := strings.TrimSpace(found[1]), found[2], strings.TrimSpace(found[3])
	test, err := testOf(operator, operand)
	if err != nil {
		return p.fail(err.Error())
	}
	if p.rest = p.rest[len(found[0]):]; !slices.Contains(p.properties, property) {
		p.properties = append(p.properties, property)
	}
	return func(values map[string][]string) bool {
		return operator == "isEmpty" && len(values[property]) == 0 || slices.ContainsFunc(values[property], test)
	}
}

// orders lists the outcomes of Compare that each relation accepts.
var orders = map[string][]int{"=": {0}, "!=": {-1, 1}, "<": {-1}, "<=": {-1, 0}, ">": {1}, ">=": {0, 1}}

func testOf(operator, operand string) (func(value string) bool, error) {
	switch operator {
	case "in":
		choices := strings.Split(operand, ",")
		return func(value string) bool {
			return slices.ContainsFunc(choices, func(choice string) bool { return Compare(value, strings.TrimSpace(choice)) == 0 })
		}, nil
	case "isEmpty":
		return func(value string) bool { return value == "" }, nil
	case "matches":
		pattern, err := regexp.Compile("^(?:" + operand + ")$")
		return pattern.MatchString, err
	}
	return func(value string) bool { return slices.Contains(orders[operator], Compare(value, operand)) }, nil
}

// Compare orders two numbers by their size, and all else as text.
func Compare(a, b string) int {
	x, notX := strconv.ParseFloat(a, 64)
	y, notY := strconv.ParseFloat(b, 64)
	if notX != nil || notY != nil {
		return strings.Compare(a, b)
	}
	return cmp.Compare(x, y)
}
