package main

import (
	"slices"
	"strings"

	"searchd/plugins/sdk"
)

// objectLevel lies below that of any title.
const objectLevel = 100

// rstHeadings returns the titles of reStructuredText, each with the labels above
// it, and the directives that describe an object, such as ".. function:: f(x)".
func rstHeadings(text string) []sdk.Heading {
	titles := findHeadings(text)
	var headings []sdk.Heading
	// labels is where the labels just above start, or -1.
	labels := -1
	for at := 0; at < len(text) && len(headings) < sdk.MaxHeadings; {
		line, next := lineAt(text, at)
		start := at
		if labels >= 0 {
			start = labels
		}
		switch {
		case len(titles) > 0 && titles[0].From == at:
			h := titles[0]
			h.Text, h.From = withoutRoles(h.Text), start
			headings, titles, labels, next = append(headings, h), titles[1:], -1, h.To
		case line == "":
		case line[0] == '.' && strings.HasPrefix(line, ".. _") && strings.HasSuffix(line, ":"):
			labels = start
		default:
			labels = -1
			if name, indent := objectOf(line); name != "" {
				headings = append(headings, sdk.Heading{Level: objectLevel + indent, Text: name, ID: name, From: start, To: start})
			}
		}
		at = next
	}
	return headings
}

var objects = []string{
	"function", "class", "method", "classmethod", "staticmethod", "attribute", "property", "exception",
	"data", "decorator", "macro", "type", "struct", "member", "var", "envvar", "option", "cmdoption",
}

// objectOf returns the name that a line's directive describes, or "".
func objectOf(line string) (name string, indent int) {
	for indent < len(line) && line[indent] == ' ' {
		indent++
	}
	if indent == len(line) || line[indent] != '.' {
		return "", 0
	}
	rest, explicit := strings.CutPrefix(line[indent:], ".. ")
	directive, signature, _ := strings.Cut(rest, ":: ")
	if !explicit || !slices.Contains(objects, directive[strings.LastIndexByte(directive, ':')+1:]) {
		return "", 0
	}
	signature, _, _ = strings.Cut(signature, "(")
	words := strings.FieldsFunc(signature, func(r rune) bool { return r <= ' ' || r == '*' || r == ',' || r >= 0x7f && r <= 0xa0 })
	switch {
	case len(words) == 0:
		return "", 0
	case strings.HasSuffix(directive, "option"):
		return words[0], indent
	}
	// In C, the type comes first.
	return words[len(words)-1], indent
}

// withoutRoles turns ":mod:`json` and “x“" into "json and x".
func withoutRoles(title string) string {
	parts := strings.Split(strings.ReplaceAll(strings.ReplaceAll(title, "``", ""), "**", ""), "`")
	for i := 0; i+2 < len(parts); i += 2 {
		if before := parts[i]; strings.HasSuffix(before, ":") {
			word := strings.LastIndexByte(before, ' ') + 1
			parts[i] = before[:word+strings.IndexByte(before[word:], ':')]
		}
		words, _, _ := strings.Cut(parts[i+1], " <")
		parts[i+1], parts[i+2] = strings.TrimLeft(words, "~!"), strings.TrimLeft(parts[i+2], "_")
	}
	return strings.Join(parts, "")
}
