package main

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

const mebibyte = 1 << 20

// samples are the times or the sizes that one thing had.
type samples[T ~int64] []T

type (
	times = samples[time.Duration]
	sizes = samples[int64]
)

func (s samples[T]) median() T {
	sorted := slices.Sorted(slices.Values(s))
	return (sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]) / 2
}

// unit is the format of a figure.
type unit string

const (
	inSeconds      unit = "%.2f s"
	inMilliseconds unit = "%.1f ms"
	inMebibytes    unit = "%.0f MiB"
	inCores        unit = "%.2f cores"
	asCount        unit = "%.0f"
	asRatio        unit = "%.2fx"
)

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }
func mebibytes(size int64) float64         { return float64(size) / mebibyte }
func ratio(of, to times) float64           { return of.median().Seconds() / to.median().Seconds() }

// report is the table of figures.
type report struct {
	text   strings.Builder
	missed int
}

func (r *report) heading(format string, args ...any) {
	fmt.Fprintf(&r.text, "\n"+format+"\n", args...)
}

// note adds a figure that has no target.
func (r *report) note(name string, in unit, figure float64) { r.row(name, in, figure, "") }

// gate adds a figure that must not exceed its target.
func (r *report) gate(name string, in unit, figure, target float64) {
	r.judge(name, in, figure, fmt.Sprintf(string(in), target), figure <= target)
}

// gateAtLeast adds a figure that must reach its target.
func (r *report) gateAtLeast(name string, in unit, figure, target float64) {
	r.judge(name, in, figure, fmt.Sprintf("at least "+string(in), target), figure >= target)
}

func (r *report) judge(name string, in unit, figure float64, target string, met bool) {
	verdict := "   target " + target
	if !met {
		r.missed++
		verdict += "   MISSED"
	}
	r.row(name, in, figure, verdict)
}

func (r *report) row(name string, in unit, figure float64, verdict string) {
	fmt.Fprintf(&r.text, "  %-52s %10s%s\n", name, fmt.Sprintf(string(in), figure), verdict)
}
