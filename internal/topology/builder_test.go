package topology

import (
	"fmt"
	"slices"
	"strconv"
	"testing"
)

func TestATopologyIsBounded(t *testing.T) {
	var reported []string
	b := Builder{Report: func(line int, message string) { reported = append(reported, fmt.Sprint(line, ": ", message)) }}
	b.Add(1, "/r1", "w1")
	// To read a million names would take seconds, so nearly all are put in directly.
	b.table, b.named = make(Table, 1_000_000), 2_000_000-4
	for i := range 1_000_000 - 2 {
		b.table[strconv.Itoa(i)] = "/r1"
	}
	b.Add(1, "/r1", "w[1-2]")
	oneMore, repeated := b, b
	oneMore.Add(2, "/r1", "w3")
	repeated.Add(3, "/r1", "w[1-2]")
	repeated.Add(4, "/r1", "w1")

	const message = "a topology can have at most 1000000 names, IPs and subnets, or 2000000 with repeats"
	if want := []string{"2: " + message, "4: " + message}; !slices.Equal(reported, want) {
		t.Errorf("got %q, want %q", reported, want)
	}
}
