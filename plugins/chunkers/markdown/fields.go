package main

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"searchd/plugins/sdk"
)

// The engine's limits on fields.
const (
	maxFields      = 64
	maxFieldString = 1024
	maxFieldName   = 64
	maxFieldItems  = 256
)

type field struct{ name, json string }

// A fieldReader turns front matter into fields. It leaves out what does not fit
// in one, so that a page is never refused for its front matter.
type fieldReader struct {
	dated  bool
	fields []field
}

// readFields joins nested keys with dots. The title, and a date that was
// understood, are not fields.
func readFields(block string, toml, dated bool) []field {
	r := fieldReader{dated: dated}
	if toml {
		r.readTOML(block)
	} else {
		r.readYAML(block, "")
	}
	return r.fields
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

func isFiller(line string) bool {
	line = trimBlanks(line)
	return line == "" || line[0] == '#'
}

func isItem(line string) bool { return strings.HasPrefix(strings.TrimLeft(line, " \t\n"), "- ") }

func (r *fieldReader) readYAML(block, prefix string) {
	for at := 0; at < len(block) && len(prefix) < maxFieldName; {
		line, from := sdk.Line(block, at)
		if at = from; isFiller(line) {
			continue
		}
		first := ""
		for at < len(block) {
			under, next := sdk.Line(block, at)
			if !isFiller(under) {
				if indentOf(under) <= indentOf(line) && !isItem(under) {
					break
				}
				if first == "" {
					first = under
				}
			}
			at = next
		}
		key, value, found := cutKey(line)
		name, below := prefix+scalar(key), block[from:at]
		switch {
		case !found:
		case !isFiller(value):
			r.add(name, value+"\n"+below)
		case isItem(first):
			r.addList(name, blockItems(below))
		case isMapping(first):
			r.readYAML(below, name+".")
		default:
			r.add(name, below)
		}
	}
}

func isMapping(value string) bool {
	value = strings.TrimSpace(value)
	return value != "" && !strings.Contains(`"'[`, value[:1]) && (value[0] == '{' || strings.Contains(value+" ", ": "))
}

func blockItems(block string) (items []string) {
	for line := range strings.Lines(block) {
		if isItem(line) {
			items = append(items, strings.TrimLeft(line, " \t")[2:])
		} else if len(items) > 0 && !isFiller(strings.TrimSpace(line)) && len(items[len(items)-1]) <= 2*maxFieldString {
			items[len(items)-1] += line
		}
	}
	return items
}

func (r *fieldReader) readTOML(block string) {
	prefix := ""
	for at := 0; at < len(block); {
		start := at
		var line string
		line, at = sdk.Line(block, at)
		key, value, found := strings.Cut(line, "=")
		switch value = trimBlanks(value); {
		case isFiller(line):
		case trimBlanks(line)[0] == '[':
			// An array of tables keeps a bracket, which no field's name may start with.
			table, _, _ := strings.Cut(trimBlanks(line)[1:], "]")
			prefix = table + "."
		case !found:
		case strings.HasPrefix(value, `"""`) || strings.HasPrefix(value, "'''"):
			from := start + len(key) + strings.Index(line[len(key):], value[:3]) + 3
			text, _, _ := strings.Cut(block[from:], value[:3])
			_, at = sdk.Line(block, from+len(text))
			r.add(prefix+scalar(key), "| "+text)
		case strings.HasPrefix(value, "["):
			from := start + len(key) + strings.IndexByte(line[len(key):], '[')
			items, size := flowItems(block[from:])
			_, at = sdk.Line(block, from+size)
			r.addList(prefix+scalar(key), items)
		default:
			r.add(prefix+scalar(key), value)
		}
	}
}

// flowItems splits the "[a, b]" at the start of text, and returns its size.
func flowItems(text string) (items []string, size int) {
	var quote byte
	from, depth := 1, 0
	for i := 1; i < len(text); i++ {
		switch c := text[i]; {
		case quote == '"' && c == '\\' || quote == '\'' && strings.HasPrefix(text[i:], "''"):
			i++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case (c == '"' || c == '\'') && strings.IndexByte(" \t\n,[", text[i-1]) >= 0:
			quote = c
		case c == '#' && text[i-1] <= ' ':
			_, next := sdk.Line(text, i)
			items, from, i = append(items, text[from:i]), next, next-1
		case c == '[' || c == '{':
			depth++
		case depth > 0 && (c == ']' || c == '}'):
			depth--
		case depth == 0 && (c == ',' || c == ']'):
			if items, from = append(items, text[from:i]), i+1; c == ']' {
				return items, i
			}
		}
	}
	return nil, len(text)
}

func (r *fieldReader) add(name, value string) {
	if value = strings.TrimSpace(value); strings.HasPrefix(value, "[") {
		items, _ := flowItems(value)
		r.addList(name, items)
	} else if json, ok := jsonOf(value); ok && json != "" {
		r.keep(name, json)
	}
}

func (r *fieldReader) addList(name string, items []string) {
	var list []string
	for _, item := range items {
		json, ok := jsonOf(strings.TrimSpace(item))
		if !ok || isMapping(item) {
			return
		}
		if json != "" {
			list = append(list, json)
		}
	}
	if len(list) > 0 && len(list) <= maxFieldItems {
		r.keep(name, "["+strings.Join(list, ",")+"]")
	}
}

func (r *fieldReader) keep(name, json string) {
	if name == "" || len(name) > maxFieldName || name[0] == '$' || name[0] == '[' || name[len(name)-1] == ' ' ||
		strings.ContainsFunc(name, func(c rune) bool { return !unicode.IsPrint(c) }) ||
		strings.EqualFold(name, "title") || r.dated && strings.EqualFold(name, "date") ||
		len(r.fields) == maxFields || slices.ContainsFunc(r.fields, func(f field) bool { return f.name == name }) {
		return
	}
	r.fields = append(r.fields, field{name, json})
}

// jsonOf returns a scalar as JSON, or "" for a null. A number that would not be
// written back the same, such as 007 or 3.10, stays a string.
func jsonOf(value string) (json string, fits bool) {
	if value == "" {
		return "", true
	}
	text := scalar(value)
	if value[0] == '[' || value[0] == '{' || len(text) > maxFieldString {
		return "", false
	}
	if !strings.Contains(`"'|>`, value[:1]) {
		switch lower := strings.ToLower(text); lower {
		case "", "~", "null":
			return "", true
		case "true", "false":
			return lower, true
		}
		if n, err := strconv.ParseInt(text, 10, 64); err == nil && strconv.FormatInt(n, 10) == text {
			return text, true
		}
		if f, err := strconv.ParseFloat(text, 64); err == nil && strings.Contains(text, ".") &&
			strconv.FormatFloat(f, 'f', -1, 64) == strings.TrimSuffix(text, ".0") {
			return text, true
		}
	}
	quoted := []byte{'"'}
	for _, c := range []byte(cmp.Or(sureDate(text), text)) {
		if c == '"' || c == '\\' {
			quoted = append(quoted, '\\')
		}
		quoted = append(quoted, max(c, ' '))
	}
	return string(quoted) + `"`, true
}
