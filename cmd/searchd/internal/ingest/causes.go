package ingest

import (
	"fmt"
	"regexp"
)

// namedPerCause is how many files a pass names for one cause.
const namedPerCause = 5

// particulars are what differs between two messages of one cause: numbers, and what they quote.
var particulars = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|\d+`)

// causes counts a pass's messages by their cause.
type causes struct {
	counts map[string]int
	// unnamed has, in order, the first message of each cause that has been left out.
	unnamed []string
}

func causeOf(message string) string { return particulars.ReplaceAllLiteralString(message, "") }

// add reports whether a message is to be shown.
func (c *causes) add(message string) bool {
	if c.counts == nil {
		c.counts = map[string]int{}
	}
	cause := causeOf(message)
	c.counts[cause]++
	if c.counts[cause] == namedPerCause+1 {
		c.unnamed = append(c.unnamed, message)
	}
	return c.counts[cause] <= namedPerCause
}

// sumUp gives a line for each cause that has messages left out.
func (c *causes) sumUp(verb string, note func(string)) {
	for _, message := range c.unnamed {
		note(fmt.Sprintf("%s %d more like this: %s", verb, c.counts[causeOf(message)]-namedPerCause, message))
	}
}
