// Package authoring is what a pack's author does without a server: scaffold, validate,
// inspect, build and sign. A folder is always built and then read as an upload would be,
// so that what passes here passes there.
//
// An error that wraps an *mpack.Error is about the author's input. Any other is a fault.
package authoring

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"howdah.dev/howdah/internal/mpack"
)

// Finding is something to change in a file.
type Finding struct {
	// Path opens from the working directory. A file in an archive follows the archive's path.
	Path string `json:"path"`
	// Line counts from 1. It is 0 for the file as a whole.
	Line    int        `json:"line"`
	Code    mpack.Code `json:"code"`
	Message string     `json:"message"`
}

// String has the form that editors jump to.
func (f Finding) String() string {
	if f.Line == 0 {
		return f.Path + ": " + f.Message
	}
	return fmt.Sprintf("%s:%d: %s", f.Path, f.Line, f.Message)
}

// Report is the verdict on some packs. Its lists are never nil.
type Report struct {
	// Mistakes stop a pack from being built. Warnings do not.
	Mistakes []Finding `json:"mistakes"`
	Warnings []Finding `json:"warnings"`
}

func (r *Report) add(other Report) {
	r.Mistakes, r.Warnings = append(r.Mistakes, other.Mistakes...), append(r.Warnings, other.Warnings...)
}

// tidy sorts the findings, and drops those that were found twice.
func (r Report) tidy() Report {
	sorted := func(findings []Finding) []Finding {
		findings = append([]Finding{}, findings...)
		slices.SortFunc(findings, func(a, b Finding) int {
			return cmp.Or(strings.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line), strings.Compare(a.Message, b.Message))
		})
		return slices.Compact(findings)
	}
	return Report{Mistakes: sorted(r.Mistakes), Warnings: sorted(r.Warnings)}
}

// locator turns a path in a pack or a store into one for the user. It gives the whole for "".
type locator func(file string) string

func (l locator) finding(refusal *mpack.Error) Finding {
	return Finding{Path: l(refusal.File), Line: refusal.Line, Code: refusal.Code, Message: refusal.Message}
}

// findings returns the refusals in err, or err itself if it is a fault.
func (l locator) findings(err error) ([]Finding, error) {
	if joined, several := err.(interface{ Unwrap() []error }); several {
		var all []Finding
		for _, one := range joined.Unwrap() {
			found, fault := l.findings(one)
			if fault != nil {
				return nil, fault
			}
			all = append(all, found...)
		}
		return all, nil
	}
	if refusal, refused := errors.AsType[*mpack.Error](err); refused && refusal.Code != mpack.StorageFailure {
		return []Finding{l.finding(refusal)}, nil
	}
	return nil, err
}

// lineOf returns the last line of a JSON file that has a string, or 0.
func lineOf(files fs.FS, file, value string) int {
	content, _ := fs.ReadFile(files, file)
	at := bytes.LastIndex(content, []byte(strconv.Quote(value)))
	if at < 0 {
		return 0
	}
	return 1 + bytes.Count(content[:at], []byte("\n"))
}

// lineAlong looks for some texts in a file, each after the one before. It returns the line of the last that it finds, or 0.
func lineAlong(files fs.FS, file string, texts ...string) (line int) {
	content, _ := fs.ReadFile(files, file)
	at := 0
	for _, text := range texts {
		if ahead := bytes.Index(content[at:], []byte(text)); ahead >= 0 {
			at += ahead
			line = 1 + bytes.Count(content[:at], []byte("\n"))
		}
	}
	return line
}

func refusef(format string, args ...any) error {
	return mpack.Errorf(mpack.InvalidTarget, format, args...)
}

// unreadable is the refusal of a path that the author has given.
func unreadable(path string, err error) error {
	if cause, named := errors.AsType[*fs.PathError](err); named {
		err = cause.Err
	}
	return mpack.Errorf(mpack.NotFound, "cannot read %s: %v", path, err)
}
