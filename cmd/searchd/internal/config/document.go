package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// A document is a parsed TOML file that knows the line of each key.
type document struct {
	file  string
	lines map[string]int
}

// A value is one value of a document, with a path such as scopes[1].match.
type value struct {
	doc  *document
	path string
	v    any
}

// A placedError already names its file, line and key.
type placedError struct{ error }

func parseDocument(file, text string) (value, error) {
	root := map[string]any{}
	if err := toml.Unmarshal([]byte(text), &root); err != nil {
		if e, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := e.Position()
			file += ":" + strconv.Itoa(line)
			if lines := strings.Split(text, "\n"); line >= 1 && line <= len(lines) && strings.ContainsAny(lines[line-1], "\u00a0“”‘’") {
				err = errors.New("the line has a no-break space or a curly quote, as pasted text often does; type plain ones")
			}
		}
		return value{}, fmt.Errorf("%s: not valid TOML: %s", file, strings.TrimPrefix(err.Error(), "toml: "))
	}
	doc := &document{file: file, lines: map[string]int{}}
	doc.findLines(text)
	return value{doc: doc, v: root}, nil
}

// findLines records where each path first appears in valid TOML.
func (d *document) findLines(text string) {
	var p unstable.Parser
	p.Reset([]byte(text))
	entries := map[string]int{} // of each array of tables, so far
	line, counted := 1, 0

	// follow extends a path by a node's dotted key.
	follow := func(path string, n *unstable.Node) string {
		for key := n.Key(); key.Next(); {
			offset := max(counted, int(key.Node().Raw.Offset))
			line, counted = line+strings.Count(text[counted:offset], "\n"), offset
			path = childPath(path, string(key.Node().Data))
			d.noteLine(path, line)
			if n.Kind == unstable.ArrayTable && key.IsLast() {
				entries[path]++
			}
			if count := entries[path]; count > 0 {
				path = itemPath(path, count-1)
				d.noteLine(path, line)
			}
		}
		return path
	}
	var walk func(path string, n *unstable.Node)
	walk = func(path string, n *unstable.Node) {
		d.noteLine(path, line)
		if n.Kind == unstable.KeyValue {
			walk(follow(path, n), n.Value())
			return
		}
		for i, children := 0, n.Children(); children.Next(); i++ {
			if n.Kind == unstable.Array {
				walk(itemPath(path, i), children.Node())
			} else {
				walk(path, children.Node())
			}
		}
	}
	for table := ""; p.NextExpression(); {
		if n := p.Expression(); n.Kind == unstable.KeyValue {
			walk(table, n)
		} else {
			table = follow("", n)
		}
	}
}

func (d *document) noteLine(path string, line int) {
	if d.lines[path] == 0 {
		d.lines[path] = line
	}
}

func childPath(path, key string) string {
	if quoted := strconv.Quote(key); key == "" || strings.ContainsAny(quoted, `\.[ `) {
		key = quoted
	}
	return strings.TrimPrefix(path+"."+key, ".")
}

func itemPath(path string, i int) string { return path + "[" + strconv.Itoa(i) + "]" }

func (v value) line() int { return v.doc.lines[v.path] }

// place makes err name v, unless it already names a value inside v.
func (v value) place(err error) error {
	if _, ok := errors.AsType[placedError](err); ok || err == nil {
		return err
	}
	return placedError{fmt.Errorf("%s:%d: %s: %w", v.doc.file, v.line(), v.path, err)}
}

// child returns the value of a key; its v is nil if there is none.
func (v value) child(key string) value {
	table, _ := v.v.(map[string]any)
	return value{v.doc, childPath(v.path, key), table[key]}
}

// members reads each key of a table, in the file's order.
func (v value) members(read func(key string, v value) error) error {
	table, ok := v.v.(map[string]any)
	if !ok {
		return fmt.Errorf("must be a table, written [%s] or { key = value }", v.path)
	}
	names := slices.Sorted(maps.Keys(table))
	slices.SortStableFunc(names, func(a, b string) int { return v.child(a).line() - v.child(b).line() })
	for _, name := range names {
		child := v.child(name)
		if err := read(name, child); err != nil {
			return child.place(err)
		}
	}
	return nil
}
