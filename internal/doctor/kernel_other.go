//go:build !linux

package doctor

func checkSynchronised() []Finding { return nil }
