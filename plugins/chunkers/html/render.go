package main

import (
	"slices"
	"sort"
	"strings"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"searchd/plugins/sdk"
)

const (
	// maxDepth bounds the nesting that is followed, and so the work a tag takes.
	maxDepth = 256
	// termLevel lies below that of any heading.
	termLevel = 7
	// maxTerm is the length beyond which a term is not a name.
	maxTerm = 200
)

// A page is the text that a reader sees.
type page struct {
	title    string
	text     []byte
	headings []sdk.Heading
	pieces   []piece
}

// A piece says that the text at an offset came from HTML[from:to].
type piece struct{ at, from, to int32 }

// origin is exact at either end of a piece, and near within one.
func (p *page) origin(offset int) int {
	i := sort.Search(len(p.pieces), func(i int) bool { return int(p.pieces[i].at) > offset }) - 1
	if i < 0 {
		return 0
	}
	piece := p.pieces[i]
	if offset == len(p.text) {
		return int(piece.to)
	}
	return min(int(piece.from)+offset-int(piece.at), int(piece.to))
}

// A renderer follows tags as a stream, since a tree would have no offsets and
// take several times the memory.
type renderer struct {
	page
	open []element
	gap  gap
	// These count the open elements of each sort.
	unwanted, asides, mains, articles, pres, lists int
	// sawMain is set once the page has said where its content is.
	sawMain, inTitle bool
	// anchor is the outermost id since the last text.
	anchor string
	// heading is open while headingDepth, its place in open, is above 0.
	heading      sdk.Heading
	headingDepth int
}

func render(source string) *page {
	var r renderer
	z := html.NewTokenizer(strings.NewReader(source))
	for at := 0; ; {
		kind := z.Next()
		from := at
		at += len(z.Raw())
		switch kind {
		case html.ErrorToken:
			r.closeTo(0)
			return &r.page
		case html.TextToken:
			if r.inTitle {
				r.title = oneLine(string(z.Text()))
			} else if r.isShown() {
				r.write(z.Text(), from, at)
			}
		case html.StartTagToken, html.SelfClosingTagToken:
			e, attributes := tagOf(z)
			if attributes && r.unwanted == 0 {
				e.readAttributes(z)
			}
			r.start(e)
			if kind == html.SelfClosingTagToken && !isVoid(e.atom) {
				z.NextIsNotRawText()
				r.end(e)
			}
		case html.EndTagToken:
			e, _ := tagOf(z)
			r.end(e)
		}
	}
}

func tagOf(z *html.Tokenizer) (e element, attributes bool) {
	name, attributes := z.TagName()
	if e.atom = atom.Lookup(name); e.atom == 0 {
		e.name = string(name)
	}
	return e, attributes
}

func (r *renderer) isShown() bool { return r.unwanted == 0 && (!r.sawMain || r.mains > 0) }

func (r *renderer) start(e element) {
	for len(r.open) > 0 && endsUnclosed(e.atom, r.open[len(r.open)-1].atom) {
		r.closeTo(len(r.open) - 1)
	}
	r.gap = max(r.gap, gapAround(e.atom))
	if isVoid(e.atom) {
		return
	}
	if len(r.open) >= maxDepth {
		// Tags that were never closed must not let a script in.
		r.closeTo(maxDepth - 1)
	}
	r.inTitle = e.atom == atom.Title && r.title == "" && r.unwanted == 0
	e.unwanted = e.unwanted || isUnwanted(e.atom) || e.atom == atom.Title || e.atom == atom.Footer && r.articles+r.mains == 0
	e.aside = e.aside || e.atom == atom.Aside
	if e.main = (e.main || e.atom == atom.Main) && r.unwanted == 0 && !e.unwanted; e.main && !r.sawMain {
		r.page, r.sawMain, r.anchor, r.headingDepth = page{title: r.title}, true, "", 0
	}
	r.open = append(r.open, e)
	r.count(e, 1)
	if !r.isShown() {
		return
	}
	id := usableID(e.id)
	if r.headingDepth > 0 {
		if r.heading.ID == "" {
			r.heading.ID = id
		}
		return
	}
	if level := headingLevel(e.atom); level > 0 && r.asides == 0 {
		if id == "" {
			id = r.anchor
		}
		r.heading, r.headingDepth = sdk.Heading{Level: level, ID: id, From: len(r.text)}, len(r.open)
	} else if e.atom == atom.Dt && id != "" {
		r.heading, r.headingDepth = sdk.Heading{Level: termLevel + r.lists, ID: id, From: len(r.text)}, len(r.open)
	} else if id != "" && !e.main && e.atom != atom.Body && (r.anchor == "" || e.atom != atom.Span && e.atom != atom.A) {
		r.anchor = id
	}
}

// usableID refuses an anchor that cannot name a section, or that DocBook made up
// and will number anew.
func usableID(id string) string {
	if id == "" || strings.HasPrefix(id, "id-1.") || strings.ContainsFunc(id, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }) {
		return ""
	}
	return id
}

func (r *renderer) count(e element, by int) {
	if e.unwanted {
		r.unwanted += by
	}
	if e.aside {
		r.asides += by
	}
	if e.main {
		r.mains += by
	}
	switch e.atom {
	case atom.Article, atom.Section, atom.Blockquote:
		r.articles += by
	case atom.Pre:
		r.pres += by
	case atom.Dl:
		r.lists += by
	}
}

func (r *renderer) end(e element) {
	r.inTitle = false
	for i, open := range slices.Backward(r.open) {
		if open.atom == e.atom && open.name == e.name || headingLevel(e.atom) > 0 && headingLevel(open.atom) > 0 {
			r.closeTo(i)
			return
		}
	}
	r.gap = max(r.gap, gapAround(e.atom))
}

func (r *renderer) closeTo(depth int) {
	for len(r.open) > depth {
		if len(r.open) == r.headingDepth {
			r.endHeading()
		}
		e := r.open[len(r.open)-1]
		r.open = r.open[:len(r.open)-1]
		r.count(e, -1)
		r.gap = max(r.gap, gapAround(e.atom))
		if e.id == r.anchor && e.atom != atom.A && e.atom != atom.Span {
			r.anchor = ""
		}
	}
}

func (r *renderer) endHeading() {
	h := r.heading
	r.headingDepth = 0
	for h.From < len(r.text) && r.text[h.From] <= ' ' {
		h.From++
	}
	h.Text, h.To = oneLine(string(r.text[h.From:])), len(r.text)
	if h.Level >= termLevel {
		// A signature stays in the text, and its name is the heading.
		if name, _, _ := strings.Cut(h.Text, "("); name != "" && !strings.HasSuffix(name, " ") {
			h.Text = name
		}
		if h.To = h.From; len(h.Text) > maxTerm {
			return
		}
	}
	if h.Text != "" && len(r.headings) < sdk.MaxHeadings {
		r.headings = append(r.headings, h)
	}
}

// write adds the text of HTML[from:to], with white space as a browser shows it.
func (r *renderer) write(text []byte, from, to int) {
	started := false
	for i := 0; i < len(text); {
		if text[i] <= ' ' && r.pres == 0 || text[i] == 0 {
			r.gap = max(r.gap, wordGap)
			i++
			continue
		}
		end := i + 1
		for end < len(text) && (text[end] > ' ' || r.pres > 0 && text[end] != 0 || text[end] == ' ' && end+1 < len(text) && text[end+1] > ' ') {
			end++
		}
		if len(r.text) > 0 {
			r.text = append(r.text, gapText[r.gap]...)
		}
		if !started {
			r.pieces, started = append(r.pieces, piece{int32(len(r.text)), int32(min(from+i, to)), int32(to)}), true
		}
		r.text, r.gap, r.anchor = append(r.text, text[i:end]...), noGap, ""
		i = end
	}
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
