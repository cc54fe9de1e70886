package format

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"searchd/internal/limits"
)

// The usual names of the columns with a record's id, title and text, best first. The text
// names from summaryFrom on may as well describe a package or a setting.
var (
	idNames    = []string{"id", "_id", "doc_id", "docid", "document_id", "uuid"}
	titleNames = []string{"title", "headline", "subject", "name"}
	textNames  = []string{"text", "content", "contents", "body", "page_content", "abstract", "description"}
)

const summaryFrom = 5

// A Mapping names the columns that give a record its id, title and text. One that it
// leaves empty is found by its usual names.
type Mapping struct {
	ID, Title string
	// Text may name several columns, which are joined.
	Text []string
}

func (m Mapping) given() bool { return m.ID != "" || m.Title != "" || len(m.Text) > 0 }

// sameName ignores case and how words are joined: "Doc ID" is "doc_id".
func sameName(a, b string) bool {
	const joins = " _-\u00a0"
	if a == b {
		return true
	}
	for a != "" && b != "" && a[0]|0x20 == b[0]|0x20 && a[0]|0x20 >= 'a' && a[0]|0x20 <= 'z' {
		a, b = a[1:], b[1:]
		if a != "" && b != "" {
			a, b = strings.TrimLeft(a, joins), strings.TrimLeft(b, joins)
		}
	}
	return strings.EqualFold(a, b)
}

// A role is the column that gives a record its id, its title or some text, with its value.
type role struct {
	// name is empty if there is no such column.
	name, value string
}

type roles struct {
	id, title role
	text      []role
}

func (m Mapping) rolesOf(columns []column) roles {
	named := append([]string{m.ID, m.Title}, m.Text...)
	pick := func(given string, usual []string) role {
		if given != "" {
			return find(columns, []string{given}, nil)
		}
		return find(columns, usual, named)
	}
	p := roles{id: pick(m.ID, idNames), title: pick(m.Title, titleNames)}
	texts := m.Text
	if len(texts) == 0 {
		texts = []string{""}
	}
	for _, name := range texts {
		if text := pick(name, textNames); text.name != "" {
			p.text = append(p.text, text)
		}
	}
	return p
}

// find returns the best-named column that holds text, else one that is empty.
// It skips those that are named for another role.
func find(columns []column, names, others []string) (found role) {
	for _, name := range names {
		for _, c := range columns {
			bare := strings.TrimSpace(c.name)
			if !sameName(bare, name) || slices.ContainsFunc(others, func(other string) bool { return sameName(bare, other) }) {
				continue
			}
			if text, ok := textOf(c.value); strings.TrimSpace(text) != "" {
				return role{c.name, text}
			} else if (ok || c.value == nil) && found.name == "" {
				found.name = c.name
			}
		}
	}
	return found
}

func (p roles) count() (n int) {
	for _, name := range []string{p.id.name, p.title.name} {
		if name != "" {
			n++
		}
	}
	return n + len(p.text)
}

func (p roles) any() bool { return p.count() > 0 }

func (p roles) uses(name string) bool {
	return name != "" && (p.id.name == name || p.title.name == name || slices.ContainsFunc(p.text, func(t role) bool { return t.name == name }))
}

func (p roles) sameColumns(other roles) bool {
	return p.id.name == other.id.name && p.title.name == other.title.name &&
		slices.EqualFunc(p.text, other.text, func(a, b role) bool { return a.name == b.name })
}

func (p roles) String() string {
	id, title, text := "ids by position", "no title", "text from the other columns"
	if p.id.name != "" {
		id = fmt.Sprintf("id from %q", p.id.name)
	}
	if p.title.name != "" {
		title = fmt.Sprintf("title from %q", p.title.name)
	}
	for i, t := range p.text {
		if i == 0 {
			text = fmt.Sprintf("text from %q", t.name)
		} else {
			text += fmt.Sprintf(" + %q", t.name)
		}
	}
	return id + ", " + title + " and " + text
}

// lacks returns a column that the mapping names, but that was not found.
func (m Mapping) lacks(p roles) string {
	switch {
	case m.ID != "" && p.id.name == "":
		return m.ID
	case m.Title != "" && p.title.name == "":
		return m.Title
	}
	for _, name := range m.Text {
		if !slices.ContainsFunc(p.text, func(t role) bool { return sameName(strings.TrimSpace(t.name), name) }) {
			return name
		}
	}
	return ""
}

// mismatch says why these columns make no record.
func (m Mapping) mismatch(columns []column) error {
	const shown = 12
	var names []string
	for _, c := range columns[:min(shown, len(columns))] {
		names = append(names, strconv.Quote(truncate(c.name, limits.FieldKey)))
	}
	if len(columns) > shown {
		names = append(names, "…")
	}
	among := cmp.Or(strings.Join(names, ", "), "none")
	if name := m.lacks(m.rolesOf(columns)); name != "" {
		return fmt.Errorf("it has no column %q with text, among %s", name, among)
	}
	return fmt.Errorf("it has no text under a usual name, among %s; name the column with --text-column", among)
}
