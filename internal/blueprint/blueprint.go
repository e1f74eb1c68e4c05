// Package blueprint turns Ambari's blueprints into cluster files and back, and keeps those that are registered.
// What a name of Ambari's means for a service is in that service's pack.
package blueprint

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// The message of an error that matches one of these is fit to show.
var (
	// ErrInvalid means that a blueprint or a template is wrong.
	ErrInvalid = errors.New("invalid")
	// ErrExists means that the name is taken.
	ErrExists = errors.New("exists")
)

type refusal struct {
	kind   error
	reason string
}

func (r refusal) Error() string { return r.reason }
func (r refusal) Unwrap() error { return r.kind }

func refuse(kind error, format string, args ...any) error {
	return refusal{kind, fmt.Sprintf(format, args...)}
}

// Omission is some things that a cluster file lacks, or has in another way, all for one reason. It never holds a value.
type Omission struct {
	What []string
	Why  string
}

// findings collects all that is wrong or left out, so that it can be told at once.
type findings struct {
	mistakes  []string
	omissions []Omission
}

func (f *findings) mistake(place, format string, args ...any) {
	if text := place + ": " + fmt.Sprintf(format, args...); !slices.Contains(f.mistakes, text) {
		f.mistakes = append(f.mistakes, text)
	}
}

func (f *findings) omit(what, why string) {
	switch index := slices.IndexFunc(f.omissions, func(o Omission) bool { return o.Why == why }); {
	case index < 0:
		f.omissions = append(f.omissions, Omission{What: []string{what}, Why: why})
	default:
		if at, listed := slices.BinarySearch(f.omissions[index].What, what); !listed {
			f.omissions[index].What = slices.Insert(f.omissions[index].What, at, what)
		}
	}
}

func (f *findings) err() error {
	if len(f.mistakes) == 0 {
		return nil
	}
	return refuse(ErrInvalid, "%s", strings.Join(f.mistakes, "\n"))
}
