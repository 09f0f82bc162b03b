// A predicate: a pod that names the oldest driver it can use runs only on nodes with that one or a newer.
package main

import (
	"strconv"
	"strings"
)

const podAnnotation = "example.com/min-driver"

// A version is numbers with dots between them, such as 550.54.15.
type version []uint64

func parseVersion(text string) (version, bool) {
	var parsed version
	for _, part := range strings.Split(text, ".") {
		number, err := strconv.ParseUint(part, 10, 64)
		if err != nil {
			return nil, false
		}
		parsed = append(parsed, number)
	}
	return parsed, true
}

// atLeast takes a missing number for 0, so 550 is as new as 550.0.
func (v version) atLeast(oldest version) bool {
	for i, wanted := range oldest {
		var own uint64
		if i < len(v) {
			own = v[i]
		}
		if own != wanted {
			return own > wanted
		}
	}
	return true
}

// objection says why a node with this driver cannot run the pod, or is empty if it can.
func objection(driver string, oldest version) string {
	installed, known := parseVersion(driver)
	switch {
	case !known:
		return "with an unknown driver"
	case !installed.atLeast(oldest):
		return "with too old a driver"
	}
	return ""
}

// A shared object needs this function, but never runs it.
func main() {}
