package corpus

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// Shorter runs of text are mostly labels and navigation. Longer ones are cut.
const (
	minWords     = 5
	maxWords     = 300
	maxBytes     = 4000
	maxNameBytes = 200
)

// A page cuts one file into paragraphs, under the title and heading last seen.
type page struct {
	// name stands in for a missing title.
	name, title, heading string
	emit                 func(Paragraph)
}

func words(text string) []string {
	return strings.FieldsFunc(strings.ToValidUTF8(text, " "), func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r) || r == '¶' || r == '\u200b'
	})
}

func clip(text string, size int) string {
	return strings.ToValidUTF8(text[:min(len(text), size)], "")
}

func label(text string) string { return clip(strings.Join(words(text), " "), maxNameBytes) }

func (p *page) add(text string) {
	for run := range slices.Chunk(words(text), maxWords) {
		lettered := 0
		for _, word := range run {
			if strings.ContainsFunc(word, unicode.IsLetter) {
				lettered++
			}
		}
		if lettered >= minWords {
			p.emit(Paragraph{Title: cmp.Or(p.title, p.name), Heading: p.heading, Text: clip(strings.Join(run, " "), maxBytes)})
		}
	}
}

// plain reads reStructuredText, POD and YAML. A file's first heading is its title.
func (p *page) plain(text string) {
	var block []string
	flush := func() {
		p.add(strings.Join(block, " "))
		block = block[:0]
	}
	head := func(name string) {
		if p.title == "" && name != "NAME" {
			p.title = label(name)
		} else {
			p.heading = label(name)
		}
	}
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, " \t\r\n")
		switch {
		case line == "":
			flush()
		case len(line) >= 3 && strings.Contains(`=-~^*#"+`, line[:1]) && strings.Trim(line, line[:1]) == "":
			if len(block) == 1 {
				head(block[0])
				block = block[:0]
			}
			flush()
		case strings.HasPrefix(line, "=head"):
			flush()
			p.title = p.name
			_, name, _ := strings.Cut(line, " ")
			head(name)
		case p.title == "" && strings.HasPrefix(line, "title: "):
			head(line[len("title: "):])
		default:
			block = append(block, line)
		}
	}
	flush()
}

func (p *page) html(text string) {
	var block strings.Builder
	tokens := html.NewTokenizer(strings.NewReader(text))
	for {
		kind := tokens.Next()
		switch kind {
		case html.ErrorToken:
			p.add(block.String())
			return
		case html.TextToken:
			block.Write(tokens.Text())
		case html.StartTagToken, html.EndTagToken, html.SelfClosingTagToken:
			name, _ := tokens.TagName()
			into := p.add
			switch atom.Lookup(name) {
			case atom.Title:
				into = func(text string) { p.title = cmp.Or(p.title, label(text)) }
			case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
				into = func(text string) { p.heading = label(text) }
			case atom.Script, atom.Style:
				into = func(string) {}
			case atom.P, atom.Div, atom.Li, atom.Dt, atom.Dd, atom.Tr, atom.Pre, atom.Section, atom.Table:
			case atom.Br, atom.Td, atom.Th:
				block.WriteByte(' ')
				continue
			default:
				continue
			}
			if kind != html.EndTagToken {
				into = p.add
			}
			into(block.String())
			block.Reset()
		}
	}
}

// senseBreak is a blank line, or the start of one of WordNet's numbered senses.
var senseBreak = regexp.MustCompile(`\n[ \t]*\n|\n +(?:(?:n|v|adj|adv) )?\d+: `)

// dictionary reads dictd's format. An entry's headword is its title, and it has no heading.
func (p *page) dictionary(index, text string) error {
	const digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
	number := func(s string) (n int) {
		for _, digit := range s {
			n = n*64 + strings.IndexRune(digits, digit)
		}
		return n
	}
	entries := map[int]string{} // by offset, since many headwords may share an entry
	for line := range strings.Lines(index) {
		columns := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		if len(columns) < 3 {
			return fmt.Errorf("%s: bad index line %q", p.name, line)
		}
		from, size := number(columns[1]), number(columns[2])
		if from < 0 || size < 0 || from > len(text) || size > len(text)-from {
			return fmt.Errorf("%s: the entry %q lies outside the dictionary", p.name, columns[0])
		}
		if !strings.HasPrefix(columns[0], "00") { // those describe the database
			entries[from] = text[from : from+size]
		}
	}
	for _, from := range slices.Sorted(maps.Keys(entries)) {
		first, _, _ := strings.Cut(strings.TrimSpace(entries[from]), "\n")
		headword, _, _ := strings.Cut(first, ` \`) // GCIDE goes on with the pronunciation
		p.title = label(headword)
		for _, sense := range senseBreak.Split(entries[from][strings.Index(entries[from], headword)+len(headword):], -1) {
			p.add(sense)
		}
	}
	return nil
}
