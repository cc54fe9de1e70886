package sdk

import (
	"strconv"
	"strings"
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
	// maxPages is how many pages may each start a section.
	maxPages = 20_000
)

// A Heading is one that a chunker found in Text.
type Heading struct {
	// Level is 1 for the outermost.
	Level int
	// Text is free of markup.
	Text string
	// ID, if set, names the section in place of its words, as an anchor does.
	ID string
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
// In a PDF, or a text of the type Pages, a run also ends with its page, and its location is {"page": n}.
//
// No words are lost. A heading with nothing under it, or too long for the
// limits, also becomes text, as do headings beyond the limit on sections.
func (d *Document) Outline(from int, headings []Heading, runBytes int) {
	runBytes = max(runBytes, 2*len(d.Text)/maxRuns+16)
	pages := 0
	if t := d.MediaType(); t == "application/pdf" || t == Pages {
		pages = min(countByte(d.Text, '\f')+1, maxPages)
	}
	if pages == 0 && len(headings) == 0 && len(d.Text)-from <= 2*runBytes {
		// The host's defaults describe a lone section, and records are many.
		d.Pack(from, len(d.Text))
		return
	}
	headings = headings[:min(len(headings), MaxHeadings-pages)]
	o := outliner{d: d, runBytes: runBytes, ids: make(map[string]int, len(headings)), line: 1, pages: pages, page: 1}
	end := func(i int) int {
		if i < len(headings) {
			return headings[i].From
		}
		return len(d.Text)
	}

	d.promised = len(headings) + pages + 2*len(d.Text)/runBytes + 1
	from, to := trim(d.Text, from, end(0))
	o.write(Section{}, from, from, to)

	var levels []int
	var context []string
	for i, h := range headings {
		for len(levels) > 0 && levels[len(levels)-1] >= h.Level {
			levels, context = levels[:len(levels)-1], context[:len(context)-1]
		}
		id := h.ID
		if id == "" || len(id) > maxSlug {
			id = slug(h.Text)
		}
		s := Section{ID: o.unique(id), Heading: h.Text, Context: context}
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
	// pages is 0 unless the document has them.
	pages int
	// line or page is the number of the one that holds the offset counted.
	line, page, counted int
}

// write makes the sections of the body Text[from:to], whose heading is at start.
func (o *outliner) write(s Section, start, from, to int) {
	d, id := o.d, s.ID
	for run := 1; from < to; run++ {
		end := to
		if o.pages > 0 {
			end = o.turnTo(from, to)
		}
		if rest := d.Text[from:end]; len(rest) > 2*o.runBytes {
			size := cut(rest, o.runBytes/2, o.runBytes, min(2*o.runBytes, len(rest)-o.runBytes/2))
			_, end = trim(d.Text, from, from+size)
		}
		if id == "" {
			s.ID = o.unique(strconv.Itoa(run))
		} else if run > 1 {
			s.ID = o.unique(id + "." + strconv.Itoa(run))
		}
		s.Location = o.location(start, end)
		d.promised--
		d.Section(s)
		d.Pack(from, end)
		from, _ = trim(d.Text, end, to)
		start = from
	}
}

// turnTo counts the pages up to from, and returns where Text[from:to] leaves that page.
func (o *outliner) turnTo(from, to int) int {
	text := o.d.Text
	o.page += countByte(text[o.counted:from], '\f')
	o.counted = from
	if size := strings.IndexByte(text[from:to], '\f'); size > 0 && o.page < maxPages {
		_, to = trim(text, from, from+size)
	}
	return to
}

func (o *outliner) location(from, to int) string {
	if o.pages > 0 {
		return `{"page":` + strconv.Itoa(o.page) + "}"
	}
	start := from
	if o.d.origin != nil {
		start = o.d.origin(from)
	}
	o.line += countByte(o.d.sent[o.counted:start], '\n')
	o.counted = start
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
