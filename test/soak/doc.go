// Package soak runs random operations on real servers and agents while it injects faults.
//
// A site is one installation. Three operators work on it at once: on the store, on a cluster of a
// service.yaml, and on one of a metainfo.xml. They write what they ask and are told to a ledger, which
// no fault touches, and the packs' processes, commands and hooks write there what they really do.
// The judge reads only that ledger.
//
// Everything runs in user, mount and network namespaces of its own, so it needs no root and reaches nothing.
package soak
