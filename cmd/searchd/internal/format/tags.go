package format

import (
	"fmt"
	"io"
)

// maxAttributes is several times what the root of a Word document has.
const maxAttributes = 250

var errAttributes = fmt.Errorf("it has an XML tag with over %d attributes, the limit for a docx; save it again from Word", maxAttributes)

// A tagGuard passes XML on, and fails at a tag with too many attributes. The decoder would
// keep them all, in ten times their length.
type tagGuard struct {
	io.Reader
	inTag bool
	// quote is the one that the current value began with, or 0.
	quote      byte
	attributes int
	previous   byte
}

func (g *tagGuard) Read(p []byte) (int, error) {
	n, err := g.Reader.Read(p)
	for _, b := range p[:n] {
		switch {
		case b == '<': // No value may have one, so a quote in a comment misleads no further.
			g.inTag, g.quote, g.attributes = true, 0, 0
		case !g.inTag:
		case g.quote != 0:
			if b == g.quote {
				g.quote = 0
			}
		case b == '"' || b == '\'':
			g.quote = b
		case b == '>', b == '!' && g.previous == '<':
			g.inTag = false
		case b == '=':
			g.attributes++
			if g.attributes > maxAttributes {
				return 0, errAttributes
			}
		}
		g.previous = b
	}
	return n, err
}
