// Package hostrange reads and writes numbered runs of hosts, such as w[01-20].
package hostrange

import (
	"fmt"
	"regexp"
	"strconv"
)

const (
	// Most is the number of hosts that one name can stand for.
	Most = 100_000
	// MostInAll is the number that all the names of a file or a request can, with each repeat counted.
	MostInAll = 2_000_000
	// longest is that of a name with a range, which is copied for each host.
	longest = 512
)

var (
	numberRange = regexp.MustCompile(`\[(\d{1,9})-(\d{1,9})\]`)
	lastNumber  = regexp.MustCompile(`^(|.*\D)(\d{1,9})(\D*)$`)
)

// Expand turns "w[08-10]" into w08, w09 and w10. Numbers are as wide as the first.
func Expand(name string) ([]string, error) {
	found := numberRange.FindStringSubmatchIndex(name)
	if found == nil {
		return []string{name}, nil
	}
	if len(name) > longest {
		return nil, fmt.Errorf("%.40s... has more than %d characters", name, longest)
	}
	first, _ := strconv.Atoi(name[found[2]:found[3]]) // the pattern admits only digits
	last, _ := strconv.Atoi(name[found[4]:found[5]])
	if last < first {
		return nil, fmt.Errorf("the range %s runs backwards", name[found[0]:found[1]])
	}
	tails, err := Expand(name[found[1]:])
	if err != nil {
		return nil, err
	}
	if (last-first+1)*len(tails) > Most {
		return nil, fmt.Errorf("%s stands for more than %d hosts", name, Most)
	}
	var names []string
	for number := first; number <= last; number++ {
		for _, tail := range tails {
			names = append(names, fmt.Sprintf("%s%0*d%s", name[:found[0]], found[3]-found[2], number, tail))
		}
	}
	return names, nil
}

// Count returns how many hosts some names stand for, without making them. One that stands for too many counts as Most.
func Count(names ...string) (total int) {
	for _, name := range names {
		count := 1
		for _, found := range numberRange.FindAllStringSubmatch(name, longest) {
			first, _ := strconv.Atoi(found[1])
			last, _ := strconv.Atoi(found[2])
			count = min(count*max(last-first+1, 1), Most)
		}
		total += count
	}
	return total
}

// Fold is the reverse of Expand. It joins neighbours that count up in their last number.
func Fold(names []string) (folded []string) {
	for len(names) > 0 {
		name, run := names[0], 1
		if parts := lastNumber.FindStringSubmatch(name); parts != nil {
			head, digits, tail := parts[1], parts[2], parts[3]
			first, _ := strconv.Atoi(digits)
			nth := func(n int) string { return fmt.Sprintf("%0*d", len(digits), first+n) }
			for run < len(names) && len(nth(run)) <= 9 && names[run] == head+nth(run)+tail {
				run++
			}
			if run > 1 {
				name = head + "[" + digits + "-" + nth(run-1) + "]" + tail
			}
		}
		folded, names = append(folded, name), names[run:]
	}
	return folded
}
