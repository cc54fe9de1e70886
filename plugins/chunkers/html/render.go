package main

import (
	"bytes"
	"slices"
	"sort"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"searchd/plugins/chunkers/internal/notemark"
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
	title string
	// description is that of the meta element at HTML[describedFrom:describedTo].
	description                string
	describedFrom, describedTo int
	text                       []byte
	headings                   []sdk.Heading
	pieces                     []piece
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

// A filter says how much of a page is left out.
type filter int

const (
	// onlyMain leaves out navigation and the like, and all but the main element if there is one.
	onlyMain filter = iota
	// onlyContent takes no notice of a main element.
	onlyContent
	// allText leaves out only scripts and styles.
	allText
)

// A renderer follows tags as a stream, since a tree would have no offsets and
// take several times the memory.
type renderer struct {
	page
	filter filter
	// from and to bound the current token in the HTML.
	from, to int
	open     []element
	gap      gap
	// These count the open elements of each sort.
	unwanted, asides, mains, articles, pres, lists, rubies, readings int
	// sawMain is set once the page has said where its content is.
	sawMain, inTitle bool
	// anchor is the outermost id since the last text.
	anchor string
	// heading is open while headingDepth, its place in open, is above 0.
	heading      sdk.Heading
	headingDepth int
	// mark is the outermost open element that may be a note's mark.
	mark mark
	// later holds words that would split the line that they stand in, and so follow it.
	later []byte
	// laterGoesOn is set while the next reading is of the same word as the last.
	laterGoesOn bool
}

// render applies the strictest filter that leaves the page some text.
func render(source string) *page {
	r := renderWith(source, onlyMain)
	if r.sawMain && r.isPlaceholder() {
		r = renderWith(source, onlyContent)
	}
	if !r.hasWords() {
		r = renderWith(source, allText)
	}
	return &r.page
}

func (p *page) hasWords() bool { return bytes.ContainsFunc(p.text, notemark.IsWordRune) }

// isPlaceholder reports whether the text only waits for a script to replace it.
func (p *page) isPlaceholder() bool {
	const longest = len("Loading, please wait a moment...")
	return !p.hasWords() || len(p.text) <= longest && len(p.headings) == 0 && bytes.HasPrefix(bytes.ToLower(p.text), []byte("loading"))
}

func renderWith(source string, f filter) *renderer {
	r := &renderer{filter: f}
	z := html.NewTokenizer(strings.NewReader(source))
	for {
		kind := z.Next()
		r.from, r.to = r.to, r.to+len(z.Raw())
		switch kind {
		case html.ErrorToken:
			r.closeTo(0)
			r.writeLater()
			return r
		case html.TextToken:
			switch {
			case r.inTitle:
				r.title = oneLine(string(withoutSoftHyphens(z.Text())))
			case !r.isShown():
			case r.readings > 0:
				r.addReading(z.Text())
			case r.rubies > 0 && bytes.IndexByte(z.Raw(), '\n') >= 0:
				// The parts of a ruby are often laid out on lines of their own.
				r.write(bytes.TrimSpace(z.Text()), r.from, r.to)
			default:
				r.write(z.Text(), r.from, r.to)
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
			} else if f == allText && isUnwanted(e.atom) && e.atom != atom.Textarea {
				// What stands in for a script or a frame is HTML too.
				z.NextIsNotRawText()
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
	r.separate(e)
	if isVoid(e.atom) {
		r.writeWordsOf(e)
		return
	}
	if len(r.open) >= maxDepth {
		// Tags that were never closed must not let a script in.
		r.closeTo(maxDepth - 1)
	}
	r.inTitle = e.atom == atom.Title && r.title == "" && r.unwanted == 0
	e.unwanted = e.unwanted || isUnwanted(e.atom) || e.atom == atom.Footer && r.articles+r.mains == 0
	e.unwanted = e.unwanted && r.filter != allText || neverShown(e.atom) || e.atom == atom.Rp
	e.aside = e.aside || e.atom == atom.Aside
	if e.main = (e.main || e.atom == atom.Main) && r.unwanted == 0 && !e.unwanted; e.main && !r.sawMain && r.filter == onlyMain {
		r.text, r.headings, r.pieces, r.later = nil, nil, nil, nil
		r.sawMain, r.anchor, r.headingDepth, r.mark = true, "", 0, mark{}
	}
	r.open = append(r.open, e)
	r.count(e, 1)
	if r.isShown() {
		r.startMark(e)
		r.startHeading(e)
	}
}

// separate leaves the gap that an element's start or end makes.
func (r *renderer) separate(e element) {
	gap := gapAround(e.atom)
	r.laterGoesOn = r.laterGoesOn && e.atom != atom.Rtc
	if e.apart || r.filter == allText && (e.atom == atom.A || isUnwanted(e.atom)) {
		// The links of a menu often have only their style between them.
		gap = max(gap, apartGap)
	}
	if gap >= lineGap && r.headingDepth == 0 {
		r.writeLater()
	}
	r.gap = max(r.gap, gap)
}

// startHeading opens the heading that e is, or else notes its anchor.
func (r *renderer) startHeading(e element) {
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
	case atom.Ruby:
		r.rubies += by
	case atom.Rt, atom.Rtc:
		r.readings += by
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
		if len(r.open) == r.mark.depth {
			r.endMark()
		}
		if len(r.open) == r.headingDepth {
			r.endHeading()
		}
		e := r.open[len(r.open)-1]
		r.open = r.open[:len(r.open)-1]
		r.count(e, -1)
		r.separate(e)
		if e.id == r.anchor && e.atom != atom.A && e.atom != atom.Span {
			r.anchor = ""
		}
	}
}

func (r *renderer) endHeading() {
	h := r.heading
	r.headingDepth = 0
	if h.From == len(r.text) {
		// An image is all that the heading has.
		r.writeLater()
	}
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
	text = withoutSoftHyphens(text)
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
		if len(r.text) > 0 && (r.gap != apartGap || notemark.RunTogether(tail(r.text), string(text[i:min(end, i+utf8.UTFMax)]))) {
			r.text = append(r.text, gapText[r.gap]...)
		}
		r.laterGoesOn = r.laterGoesOn && r.rubies > 0
		if !started {
			r.pieces, started = append(r.pieces, piece{int32(len(r.text)), int32(min(from+i, to)), int32(to)}), true
		}
		r.text, r.gap, r.anchor = append(r.text, text[i:end]...), noGap, ""
		i = end
	}
}

// tail returns the last word or so of a text.
func tail(text []byte) string { return string(text[max(0, len(text)-notemark.Reach):]) }

var softHyphen = []byte("\u00ad")

func withoutSoftHyphens(text []byte) []byte {
	if !bytes.Contains(text, softHyphen) {
		return text
	}
	return bytes.ReplaceAll(text, softHyphen, nil)
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
