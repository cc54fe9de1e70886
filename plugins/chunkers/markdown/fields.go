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

// maxInPieces is the longest string that is cut to fit in a field, as that of a record is.
const maxInPieces = 16 << 10

type field struct{ name, json string }

// A fieldReader turns front matter into fields. It leaves out what does not fit
// in one, so that a page is never refused for its front matter.
type fieldReader struct {
	dated bool
	// inList says that the keys are those of a list's items. Each gives an array of all its values.
	inList bool
	fields []field
	// items counts those of each field that is an array.
	items map[string]int
}

// readFields joins nested keys with dots. The title, and a date that was
// understood, are not fields.
func readFields(block string, toml, dated bool) []field {
	r := fieldReader{dated: dated, items: map[string]int{}}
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
	return value != "" && !strings.Contains(`"'[|>`, value[:1]) && (value[0] == '{' || strings.Contains(value+" ", ": "))
}

// blockItems leaves each item indented as it is, with a space for its dash.
func blockItems(block string) (items []string) {
	indent := len(block)
	for line := range strings.Lines(block) {
		if isItem(line) && indentOf(line) <= indent {
			items, indent = append(items, strings.Replace(line, "-", " ", 1)), indentOf(line)
		} else if len(items) > 0 && !isFiller(strings.TrimSpace(line)) && len(items[len(items)-1]) <= 2*maxInPieces {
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
			table, _, _ := strings.Cut(trimBlanks(line)[1:], "]")
			table, r.inList = strings.CutPrefix(table, "[")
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

// flowItems splits the "[a, b]" or "{a: b}" at the start of text, and returns its size.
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
		case (c == '"' || c == '\'') && strings.IndexByte(" \t\n,[{=", text[i-1]) >= 0:
			quote = c
		case c == '#' && text[i-1] <= ' ':
			_, next := sdk.Line(text, i)
			items, from, i = append(items, text[from:i]), next, next-1
		case c == '[' || c == '{':
			depth++
		case depth > 0 && (c == ']' || c == '}'):
			depth--
		case depth == 0 && (c == ',' || c == ']' || c == '}' && text[0] == '{'):
			if items, from = append(items, text[from:i]), i+1; c != ',' {
				return items, i
			}
		}
	}
	return nil, len(text)
}

func (r *fieldReader) add(name, value string) {
	switch value = strings.TrimSpace(value); {
	case strings.HasPrefix(value, "["):
		items, _ := flowItems(value)
		r.addList(name, items)
	case strings.HasPrefix(value, "{"):
		r.addFlowMapping(name, value)
	default:
		if json, fits := jsonOf(value); !fits || r.inList {
			r.addValues(name, []string{value})
		} else if json != "" {
			r.keep(name, json)
		}
	}
}

func (r *fieldReader) addFlowMapping(name, mapping string) {
	if len(name) >= maxFieldName {
		return
	}
	pairs, _ := flowItems(mapping)
	for _, pair := range pairs {
		if at := strings.IndexAny(pair, ":="); at > 0 {
			r.add(name+"."+scalar(pair[:at]), pair[at+1:])
		}
	}
}

func (r *fieldReader) addList(name string, items []string) {
	if items = flattened(items, maxListDepth); len(items) > maxFieldItems {
		return
	}
	var values []string
	was := r.inList
	r.inList = true
	for _, item := range items {
		switch trimmed := strings.TrimSpace(item); {
		case strings.HasPrefix(trimmed, "{"):
			r.addFlowMapping(name, trimmed)
		case isMapping(oneLine(item)):
			r.readYAML(item, name+".")
		default:
			values = append(values, trimmed)
		}
	}
	r.inList = was
	r.addValues(name, values)
}

// maxListDepth bounds how often the text of a list is read again.
const maxListDepth = 8

// flattened puts the items of lists within a list in their places.
func flattened(items []string, depth int) (flat []string) {
	for _, item := range items {
		switch trimmed := strings.TrimSpace(item); {
		case depth > 1 && strings.HasPrefix(trimmed, "["):
			inner, _ := flowItems(trimmed)
			flat = append(flat, flattened(inner, depth-1)...)
		case depth > 1 && isItem(item):
			flat = append(flat, flattened(blockItems(item), depth-1)...)
		default:
			flat = append(flat, item)
		}
	}
	return flat
}

// addValues makes an array of scalars. Within a list, it adds them to those of the earlier items.
func (r *fieldReader) addValues(name string, values []string) {
	var list []string
	for _, value := range values {
		for _, piece := range inPieces(value) {
			json, fits := jsonOf(piece)
			if !fits {
				return
			}
			if json != "" {
				list = append(list, json)
			}
		}
	}
	if len(list) == 0 || len(list) > maxFieldItems {
		return
	}
	json := strings.Join(list, ",") + "]"
	switch i := r.index(name); {
	case i < 0:
		if r.keep(name, "["+json); r.index(name) >= 0 {
			r.items[name] = len(list)
		}
	case r.inList && r.items[name] > 0 && r.items[name]+len(list) <= maxFieldItems:
		r.fields[i].json = strings.TrimSuffix(r.fields[i].json, "]") + "," + json
		r.items[name] += len(list)
	}
}

// inPieces cuts a scalar that is too long for a field between its words, into block scalars.
func inPieces(value string) (pieces []string) {
	text := scalar(value)
	if len(text) <= maxFieldString || len(text) > maxInPieces || value[0] == '[' {
		return []string{value}
	}
	for len(text) > maxFieldString {
		cut := strings.LastIndexByte(text[:maxFieldString], ' ')
		if cut <= 0 {
			break
		}
		pieces, text = append(pieces, "| "+text[:cut]), text[cut+1:]
	}
	return append(pieces, "| "+text)
}

func (r *fieldReader) index(name string) int {
	return slices.IndexFunc(r.fields, func(f field) bool { return f.name == name })
}

func (r *fieldReader) keep(name, json string) {
	if name == "" || len(name) > maxFieldName || name[0] == '$' || name[0] == '[' || name[len(name)-1] == ' ' ||
		strings.ContainsFunc(name, func(c rune) bool { return !unicode.IsPrint(c) }) ||
		strings.EqualFold(name, "title") || r.dated && strings.EqualFold(name, "date") ||
		len(r.fields) == maxFields || r.index(name) >= 0 {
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
