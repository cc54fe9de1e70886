package query

import (
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"searchd/core/internal/lexical"
	"searchd/core/internal/searchable"
	"searchd/internal/limits"
)

// A clause is a stretch of a query's text, and what is asked of it.
type clause struct {
	text string
	role role
	in   lexical.FieldSet
	// starred is set if a star followed the text, and last if the query ends with it.
	starred, last bool
}

// fieldNames are in the order of the fields.
var fieldNames = [...]string{"title", "heading", "context", "body"}

type role int

const (
	optional role = iota // any of its words
	required             // its words, in a row
	excluded             // not its words in a row
)

const quotes = `"“”„`

// clauses reads web syntax, in which nothing is an error: a sign counts only at
// the start of a word, and a quote only there and if another closes it.
func clauses(text string, pinned searchable.Fields) iter.Seq[clause] {
	return func(yield func(clause) bool) {
		for rest := text; ; {
			rest = strings.TrimLeftFunc(rest, unicode.IsSpace)
			if rest == "" {
				return
			}
			var c clause
			c, rest = cutClause(rest, pinned)
			if !yield(c) {
				return
			}
		}
	}
}

func cutClause(text string, pinned searchable.Fields) (c clause, rest string) {
	// "--force" is a word that someone is looking for.
	if len(text) > 1 && text[1] != '-' && text[1] != '+' {
		switch text[0] {
		case '+':
			c.role, text = required, text[1:]
		case '-':
			c.role, text = excluded, text[1:]
		}
	}
	if field, rest := cutField(text, pinned); field >= 0 {
		c.role, c.in, text = max(c.role, required), 1<<field, rest
	}
	if first, size := utf8.DecodeRuneInString(text); strings.ContainsRune(quotes, first) {
		if end := strings.IndexAny(text[size:], quotes); end >= 0 {
			c.text, rest = text[size:][:end], text[size+end:]
			_, size = utf8.DecodeRuneInString(rest)
			c.role = max(c.role, required)
			return c, rest[size:]
		}
	}
	end := strings.IndexFunc(text, unicode.IsSpace)
	if end < 0 {
		end = len(text)
	}
	c.text = strings.TrimRight(text[:end], "*")
	// Stars on both sides are emphasis or a pattern, and one alone is a sign.
	c.starred, c.last = len(c.text) < end && !strings.HasPrefix(text, "*"), end == len(text)
	return c, text[end:]
}

// cutField returns the number of the field that a text begins by naming, or -1.
func cutField(text string, pinned searchable.Fields) (field int, rest string) {
	name, _, _ := strings.Cut(text[:min(len(text), limits.FieldKey+1)], ":")
	if len(name)+1 >= len(text) || text[len(name)] != ':' {
		return -1, ""
	}
	// "title: x" and "body::before" are words.
	rest = text[len(name)+1:]
	if next, _ := utf8.DecodeRuneInString(rest); next == ':' || unicode.IsSpace(next) || name == searchable.Others {
		return -1, ""
	}
	if base := slices.IndexFunc(fieldNames[:], func(own string) bool { return strings.EqualFold(own, name) }); base >= 0 {
		return base, rest
	}
	return pinned.Own(name), rest
}

// PlainText returns what to embed of a query in web syntax: its text without
// signs, quotes, stars, field names and what it excludes.
func PlainText(text string) string {
	var kept []string
	for c := range clauses(text, nil) {
		if c.role != excluded && c.text != "" {
			kept = append(kept, c.text)
		}
	}
	return strings.Join(kept, " ")
}

// HasStar reports whether a query in web syntax asks for words by their beginning.
func HasStar(text string) bool {
	for c := range clauses(text, nil) {
		if c.starred {
			return true
		}
	}
	return false
}
