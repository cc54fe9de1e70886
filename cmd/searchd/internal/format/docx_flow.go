package format

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"searchd/internal/superscript"
)

// maxFlows is how deep text boxes and embedded things may nest. Word nests no boxes at all.
const maxFlows = 16

// A flow is a series of paragraphs: a document's, or those of a box or a picture in one of its
// paragraphs. An inner flow comes after the paragraph that holds it, so neither takes the other's
// words or its level.
type flow struct {
	outer *flow
	depth int
	// held is the size of the outer flows.
	held int
	// out has the finished paragraphs, and after has what the open one holds.
	out, after extracted
	// text is that of the open paragraph or row. raised is a superscript that may still go on.
	text, raised []byte
	// apart is true where the next text must not join the last word.
	apart bool
}

func (f *flow) size() int { return f.held + f.out.Len() + f.after.Len() + len(f.text) + len(f.raised) }

// enter starts a flow within the open paragraph.
func (r *docxReading) enter() {
	r.flow = &flow{outer: r.flow, depth: r.flow.depth + 1, held: r.flow.size()}
	if r.flow.depth > maxFlows {
		r.err = errDocxDamaged
	}
}

func (r *docxReading) leave() {
	inner := r.flow
	inner.endParagraph(0)
	r.flow = inner.outer
	r.flow.after.WriteString(inner.out.String())
}

// aside writes a paragraph after the open one.
func (f *flow) aside(text string) {
	if text = singleLine(text); text != "" {
		f.after.lines(text + "\n\n")
	}
}

func (f *flow) write(text string) {
	if text != "" {
		f.lower()
		f.join(text)
	}
}

func (f *flow) writeRaised(text string) { f.raised = append(f.raised, text...) }

// separate ends the word.
func (f *flow) separate() {
	f.lower()
	f.apart = true
}

// lower writes the superscript, now that it is whole.
func (f *flow) lower() {
	if len(f.raised) == 0 {
		return
	}
	before := f.text[max(0, len(f.text)-utf8.UTFMax*superscript.Context):]
	f.join(superscript.Spell(string(before), string(f.raised)))
	f.raised, f.apart = f.raised[:0], true
}

func (f *flow) join(text string) {
	if f.apart {
		last, _ := utf8.DecodeLastRune(f.text)
		first, _ := utf8.DecodeRuneInString(text)
		// A word goes on through a stop or a colon, and a number through a comma.
		if isWordRune(first) && (isWordRune(last) || strings.ContainsRune(".,:;)", last)) {
			f.text = append(f.text, ' ')
		}
	}
	f.text, f.apart = append(f.text, text...), false
}

// cellEnd parts the cells of a table's row, which is one line.
const cellEnd = "| "

func (f *flow) endRow() { f.text = bytes.TrimSuffix(f.text, []byte(cellEnd)) }

// endParagraph returns the paragraph's text. It is a heading if level is above 0.
func (f *flow) endParagraph(level int) string {
	f.lower()
	text := strings.TrimSpace(string(f.text))
	if level > 0 {
		f.out.heading(level, text)
	} else if text != "" {
		f.out.lines(text + "\n\n")
	}
	f.out.WriteString(f.after.String())
	f.after.Reset()
	f.text = f.text[:0]
	return text
}
