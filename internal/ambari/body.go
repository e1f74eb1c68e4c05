package ambari

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"howdah.dev/howdah/internal/blueprint"
)

// change is one object of a body. Ambari takes {"A": {"b": 1}} and {"A/b": 1} alike, so both maps go by the second form.
type change struct {
	info, properties map[string]any
}

// changes reads a body that has one object, or a list of them.
func (c *call) changes() (changes []change, _ error) {
	document, err := blueprint.DecodeJSON(c.body)
	if err != nil {
		return nil, invalid("Invalid Request: Malformed Request Body: %v", err)
	}
	for _, item := range asList(document) {
		object, isObject := item.(map[string]any)
		if !isObject {
			return nil, invalid("Invalid Request: Malformed Request Body: it must be an object, or a list of objects")
		}
		one := change{info: map[string]any{}, properties: map[string]any{}}
		one.add(object)
		changes = append(changes, one)
	}
	if len(changes) == 0 {
		return nil, invalid("Invalid Request: the body is an empty list")
	}
	return changes, nil
}

func (ch change) add(object map[string]any) {
	for name, value := range object {
		switch inner, isObject := value.(map[string]any); {
		case isObject && name == "Body":
			ch.add(inner)
		case isObject && !strings.Contains(name, "/"):
			for key, value := range inner {
				ch.add(map[string]any{name + "/" + key: value})
			}
		case strings.HasPrefix(name, "RequestInfo/"):
			ch.info[strings.TrimPrefix(name, "RequestInfo/")] = value
		default:
			ch.properties[name] = value
		}
	}
}

func (c *call) change() (change, error) {
	changes, err := c.changes()
	if err != nil {
		return change{}, err
	} else if len(changes) > 1 {
		return change{}, invalid("this takes one object, since a cluster has one operation at a time; a predicate can choose several resources")
	}
	return changes[0], nil
}

// only refuses to pass over a property that the caller means to set. Those that merely repeat the path do no harm.
func (ch change) only(settable ...string) error {
	for _, name := range sortedKeys(ch.properties) {
		if !slices.Contains(settable, name) && name != "href" && !strings.HasSuffix(name, "/cluster_name") {
			return invalid("setting %s is not supported: %s", name, pointer)
		}
	}
	return nil
}

// targets returns the resources that the path and the predicates choose, the URL's and the body's.
func (cl *cluster) targets(ch change) ([]*resource, error) {
	found, err := cl.walk(cl.resource(), cl.path[2:])
	if err != nil {
		return nil, err
	}
	own, err := parseQuery(text(ch.info["query"]))
	if err == nil {
		found, err = own.filter(found)
	}
	if err != nil {
		return nil, err
	}
	return cl.query.filter(found)
}

func asList(value any) []any {
	if list, isList := value.([]any); isList || value == nil {
		return list
	}
	return []any{value}
}

func asObject(value any) map[string]any {
	object, _ := value.(map[string]any)
	return object
}

func text(value any) string {
	if value == nil {
		return ""
	}
	return fmt.Sprint(value)
}

// texts reads an object of strings, numbers and booleans.
func texts(what string, value any) (map[string]string, error) {
	object, isObject := value.(map[string]any)
	if !isObject && value != nil {
		return nil, invalid("%s must be an object", what)
	}
	values := map[string]string{}
	for key, value := range object {
		switch value.(type) {
		case string, json.Number, bool, nil:
			values[key] = text(value)
		default:
			return nil, invalid("%s in %s must be a string", key, what)
		}
	}
	return values, nil
}
