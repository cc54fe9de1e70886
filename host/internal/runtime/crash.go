package runtime

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"searchd/internal/fuel"
)

// A Crash is the failure of a call that did not return. Its message leaves out the stack.
type Crash struct {
	error
	module *Module
	// trap is wazero's account, and printed is what the guest wrote to its standard streams.
	trap, printed string
}

func (c *Crash) Unwrap() error { return c.error }

// guestFrame is a line of wazero's stack trace. It numbers the guest's functions, whose names
// the guard has dropped.
var guestFrame = regexp.MustCompile(`(?m)^\t\.\$(\d+)\(`)

// Stack lists what the guest printed, and then its calls, innermost first.
func (c *Crash) Stack() (lines []string) {
	for line := range strings.Lines(c.printed) {
		if text := Printable(line); text != "" && line[0] == '\t' {
			lines = append(lines, "    "+text)
		} else if text != "" {
			lines = append(lines, text)
		}
	}
	wasm, _ := c.module.read() // It has been read before.
	names := fuel.FunctionNames(wasm)
	for _, frame := range guestFrame.FindAllStringSubmatch(c.trap, -1) {
		index, _ := strconv.ParseUint(frame[1], 10, 32) // The pattern allows only digits.
		lines = append(lines, "at "+cmp.Or(Printable(names[uint32(index)]), "function "+frame[1]))
	}
	return lines
}
