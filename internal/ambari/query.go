package ambari

import (
	"slices"
	"strconv"
	"strings"

	"howdah.dev/howdah/internal/predicate"
)

// query is what follows the ? of a URL, or stands in RequestInfo/query.
type query struct {
	text   string
	fields []string
	// options holds the terms that are no conditions.
	options map[string]string
	where   predicate.Predicate
}

var optionNames = []string{"fields", "format", "minimal_response", "page_size", "from", "to", "sortBy", "validate_topology", "allow_unavailable", "_"}

func parseQuery(text string) (query, error) {
	q := query{text: text, options: map[string]string{}}
	var conditions []string
	for term := range strings.SplitSeq(text, "&") {
		switch name, value, _ := strings.Cut(term, "="); {
		case name == "fields":
			q.fields = append(q.fields, strings.FieldsFunc(value, func(r rune) bool { return r == ',' || r == ' ' })...)
		case slices.Contains(optionNames, name) || strings.HasPrefix(name, "params/"):
			q.options[name] = value
		case term != "":
			conditions = append(conditions, term)
		}
	}
	var err error
	if q.where, err = predicate.Parse(strings.Join(conditions, "&")); err != nil {
		return q, invalid("Invalid Request: %v", err)
	}
	return q, nil
}

// filter keeps the resources for which the conditions hold.
func (q query) filter(all []*resource) (kept []*resource, _ error) {
	for _, r := range all {
		holds, err := q.where.Holds(r.lookup)
		if err != nil {
			return nil, err
		}
		if holds {
			kept = append(kept, r)
		}
	}
	return kept, nil
}

// page sorts resources by one property, and returns the part that was asked for.
func (q query) page(all []*resource) ([]*resource, error) {
	if property := q.options["sortBy"]; property != "" {
		property, descending := strings.CutSuffix(strings.TrimSuffix(property, ".asc"), ".desc")
		keys := map[*resource]string{}
		for _, r := range all {
			values, err := r.lookup(property)
			if err != nil {
				return nil, err
			}
			keys[r] = strings.Join(values, ",")
		}
		if slices.SortStableFunc(all, func(a, b *resource) int { return predicate.Compare(keys[a], keys[b]) }); descending {
			slices.Reverse(all)
		}
	}
	numbers := map[string]int{"page_size": len(all), "from": 0, "to": len(all)}
	for name := range numbers {
		if text := q.options[name]; text != "" && text != "start" && text != "end" {
			number, err := strconv.Atoi(text)
			if err != nil || number < 0 {
				return nil, invalid("%s must be a whole number, not %q", name, text)
			}
			numbers[name] = min(number, len(all))
		}
	}
	if q.options["to"] != "" {
		end := min(numbers["to"]+1, len(all))
		return all[max(0, end-numbers["page_size"]):end], nil
	}
	return all[numbers["from"]:min(numbers["from"]+numbers["page_size"], len(all))], nil
}
