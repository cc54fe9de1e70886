package sdk

import (
	"strconv"
	"unicode"
	"unicode/utf8"
)

// MaxHeadings is the most that Outline uses, so a chunker need look for no more.
const MaxHeadings = maxSections - maxRuns - 1

const (
	// maxSlug leaves room in an id for the numbers that make it unique.
	maxSlug = 200
	// maxRuns is the share of maxSections that long bodies may add.
	maxRuns = 10_000
)

// A Heading is one that a chunker found in Text.
type Heading struct {
	// Level is 1 for the outermost.
	Level int
	// Text is free of markup.
	Text string
	// From and To bound the heading, with its markup, in the document's Text.
	From, To int
}

// Outline makes all the sections and chunks of Text[from:], given its headings
// in order. Each heading starts a section, whose context is the headings above
// it and whose id is the heading's words, as in "getting-started"; a repeat
// gains "-1", then "-2". Text before the first heading has the id "1".
//
// A body of more than twice runBytes is split into runs of paragraphs of about
// runBytes, each a section: "install", "install.2", or without a heading "1", "2".
//
// No words are lost. A heading with nothing under it, or too long for the
// limits, also becomes text, as do headings beyond the limit on sections.
func (d *Document) Outline(from int, headings []Heading, runBytes int) {
	runBytes = max(runBytes, 2*len(d.Text)/maxRuns+16)
	if len(headings) == 0 && len(d.Text)-from <= 2*runBytes {
		// The host's defaults describe a lone section, and records are many.
		d.Pack(from, len(d.Text))
		return
	}
	headings = headings[:min(len(headings), MaxHeadings)]
	o := outliner{d: d, runBytes: runBytes, ids: make(map[string]int, len(headings)), line: 1}
	end := func(i int) int {
		if i < len(headings) {
			return headings[i].From
		}
		return len(d.Text)
	}

	d.promised = len(headings) + 2*len(d.Text)/runBytes + 1
	from, to := trim(d.Text, from, end(0))
	o.write(Section{}, from, from, to)

	var levels []int
	var context []string
	for i, h := range headings {
		for len(levels) > 0 && levels[len(levels)-1] >= h.Level {
			levels, context = levels[:len(levels)-1], context[:len(context)-1]
		}
		s := Section{ID: o.unique(slug(h.Text)), Heading: h.Text, Context: context}
		from, to := trim(d.Text, h.To, end(i+1))
		inContext := i+1 < len(headings) && headings[i+1].Level > h.Level && len(h.Text) <= maxContext
		if len(h.Text) > maxHeading || (from == to && !inContext) {
			from, to = trim(d.Text, h.From, end(i+1))
		}
		o.write(s, h.From, from, to)
		if h.Text != "" {
			levels, context = append(levels, h.Level), append(context, h.Text)
		}
	}
	d.promised = 0
}

// An outliner is the state of one Outline.
type outliner struct {
	d        *Document
	runBytes int
	// ids holds the ids in use, each with the number of its repeats.
	ids map[string]int
	// line is the number of the line that holds Text[counted].
	line, counted int
}

// write makes the sections of the body Text[from:to], whose heading is at start.
func (o *outliner) write(s Section, start, from, to int) {
	d, id := o.d, s.ID
	for run := 1; from < to; run++ {
		end := to
		if rest := d.Text[from:to]; len(rest) > 2*o.runBytes {
			size := cut(rest, o.runBytes/2, o.runBytes, min(2*o.runBytes, len(rest)-o.runBytes/2))
			_, end = trim(d.Text, from, from+size)
		}
		if id == "" {
			s.ID = o.unique(strconv.Itoa(run))
		} else if run > 1 {
			s.ID = id + "." + strconv.Itoa(run)
		}
		s.Location = o.location(start, end)
		d.promised--
		d.Section(s)
		d.Pack(from, end)
		from, _ = trim(d.Text, end, to)
		start = from
	}
}

func (o *outliner) location(from, to int) string {
	o.line += countByte(o.d.Text[o.counted:from], '\n')
	o.counted = from
	b := make([]byte, 0, 64)
	b = strconv.AppendInt(append(b, `{"from":`...), int64(o.d.InputOffset(from)), 10)
	b = strconv.AppendInt(append(b, `,"to":`...), int64(o.d.InputOffset(to)), 10)
	b = strconv.AppendInt(append(b, `,"line":`...), int64(o.line), 10)
	return string(append(b, '}'))
}

func (o *outliner) unique(base string) string {
	for id := base; ; id = base + "-" + strconv.Itoa(o.ids[base]) {
		if _, taken := o.ids[id]; !taken {
			o.ids[id] = 0
			return id
		}
		o.ids[base]++
	}
}

// slug follows the custom for anchors in rendered Markdown, so that an id
// usually works as the fragment of a link.
func slug(heading string) string {
	id := make([]byte, 0, maxSlug)
	for _, r := range shorten(heading, maxSlug) {
		switch {
		case 'a' <= r && r <= 'z' || '0' <= r && r <= '9' || r == '_':
			id = append(id, byte(r))
		case r == ' ' || r == '-':
			id = append(id, '-')
		case unicode.IsLetter(r) || r >= utf8.RuneSelf && (unicode.IsNumber(r) || unicode.IsMark(r)):
			id = utf8.AppendRune(id, unicode.ToLower(r))
		}
	}
	if len(id) == 0 {
		return "section"
	}
	return shorten(string(id), maxSlug)
}
