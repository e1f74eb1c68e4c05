package survey

import (
	"cmp"
	"slices"

	"howdah.dev/howdah/internal/topology"
)

// File is where a file's blocks lie.
type File struct {
	Path string `json:"path"`
	// Refusal says why there is nothing to tell, as of a path that is no file.
	Refusal string `json:"refusal,omitempty"`
	// Coding names the policy of a file that is erasure-coded, whose replicas are then its parts.
	Coding string  `json:"coding,omitempty"`
	Blocks []Block `json:"blocks,omitempty"`
	// Omitted counts the blocks beyond the question's limit.
	Omitted int `json:"omitted,omitempty"`

	// Reader and ReaderRack are what Explain was given.
	Reader     string `json:"-"`
	ReaderRack string `json:"-"`
}

// Block is a piece of a file.
type Block struct {
	Offset   int64     `json:"offset"`
	Length   int64     `json:"length"`
	Replicas []Replica `json:"replicas"`
}

// Replica is a copy of a block, in the rack that the master has it in.
type Replica struct {
	Host string `json:"host"`
	Rack string `json:"rack"`
	// Shunned gives the state, if any, for which readers try it last.
	Shunned string `json:"shunned,omitempty"`
	// Choice is 1 for those that a reader tries first. Among equals it picks at random. It is 0 where no order applies.
	Choice   int `json:"-"`
	Distance int `json:"-"`
}

// explain orders each block's replicas as a reader on a host would try them, or by rack if there is none.
func (r Report) explain(reader, rack string) File {
	file := *r.File
	// The master goes by its own record of a worker, right or wrong.
	for _, view := range r.Views {
		if at := slices.IndexFunc(view.Workers, func(w Worker) bool { return w.Host == reader && w.Rack != "" }); at >= 0 && view.Active {
			rack = view.Workers[at].Rack
		}
	}
	if reader != "" {
		file.Reader, file.ReaderRack = reader, rack
	}
	for _, block := range file.Blocks {
		slices.SortFunc(block.Replicas, func(a, b Replica) int { return inOrder(a.Rack, a.Host, b.Rack, b.Host) })
		if reader != "" && file.Coding == "" {
			rank(block.Replicas, reader, rack)
		}
	}
	return file
}

func rank(replicas []Replica, reader, rack string) {
	for i, replica := range replicas {
		if replica.Host != reader {
			replicas[i].Distance = topology.Distance(rack, replica.Rack)
		}
	}
	later := func(a, b Replica) int {
		return cmp.Or(min(len(a.Shunned), 1)-min(len(b.Shunned), 1), a.Distance-b.Distance)
	}
	slices.SortStableFunc(replicas, later)
	for i := range replicas {
		if replicas[i].Choice = i + 1; i > 0 && later(replicas[i], replicas[i-1]) == 0 {
			replicas[i].Choice = replicas[i-1].Choice
		}
	}
}
