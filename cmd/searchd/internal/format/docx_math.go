package format

import (
	"encoding/xml"
	"strings"
)

// mathSigns has the parts of an equation, with what is written before and after each. No word
// goes on from one part to the next.
var mathSigns = map[string][2]string{
	"oMath": {}, "e": {}, "f": {}, "num": {}, "sub": {}, "deg": {}, "lim": {}, "fName": {}, "nary": {},
	"den": {"/"}, "sup": {"^"}, "rad": {"√"}, "d": {"(", ")"},
}

// An equation writes one of Word's on a line, as "mass/volume".
type equation struct {
	open int
	// sign comes before the next text. A part may be empty, and then has none.
	sign string
	// A name such as "sin" is upright, and so differs from the variable beside it.
	isUpright, wasUpright bool
}

func (q *equation) start(e xml.StartElement, f *flow) {
	name := e.Name.Local
	if name == "oMath" {
		q.open++
	}
	if q.open == 0 {
		return
	}
	if name == "nor" || name == "sty" && attribute(e, "val") == "p" {
		q.isUpright = true
	}
	if signs, isPart := mathSigns[name]; isPart {
		f.separate()
		q.sign += signs[0]
	}
}

func (q *equation) startRun() { q.isUpright = false }

func (q *equation) startText(f *flow) {
	if q.open == 0 {
		return
	}
	if q.isUpright != q.wasUpright {
		f.separate()
	}
	f.write(q.sign)
	q.sign, q.wasUpright = "", q.isUpright
}

func (q *equation) end(name string, f *flow) {
	if q.open == 0 {
		return
	}
	signs, isPart := mathSigns[name]
	if !isPart {
		return
	}
	if rest, isEmpty := strings.CutSuffix(q.sign, signs[0]); isEmpty {
		q.sign = rest
	} else {
		f.write(signs[1])
	}
	f.separate()
	if name == "oMath" {
		q.open--
	}
}
