package main

import (
	"strings"

	"searchd/plugins/dates"
	"searchd/plugins/sdk"
)

// frontMatter is what is used of a block of YAML or TOML at the top of a page.
type frontMatter struct {
	title, date string
	fields      []field
	// keysFrom and keysTo bound what lies between the fences.
	keysFrom, keysTo int
	// end is where the page proper starts.
	end int
}

// readFrontMatter returns the zero value unless the block is closed, opens with
// a key and is not prose, since "---" is also a rule.
func readFrontMatter(text string) frontMatter {
	first, at := sdk.Line(text, 0)
	fence, separator := trimBlanks(first), ":"
	if fence == "+++" {
		separator = "="
	} else if fence != "---" {
		return frontMatter{}
	}
	var front frontMatter
	keyed, inTable := false, false
	for start := at; at < len(text); {
		end := at
		var line string
		line, at = sdk.Line(text, at)
		if line = strings.TrimRight(line, " \t"); line == fence || (fence == "---" && line == "...") {
			if !keyed || fence == "---" && isProse(text[start:end]) {
				break
			}
			front.keysFrom, front.keysTo = start, end
			front.end, front.fields = at, readFields(text[start:end], fence == "+++", front.date != "")
			return front
		}
		if line == "" || line[0] == '#' {
			continue
		}
		inTable = inTable || (fence == "+++" && line[0] == '[')
		key, value, found := strings.Cut(line, separator)
		key = strings.ToLower(strings.Trim(strings.TrimRight(key, " \t"), `"'`))
		if !keyed && !inTable && !found {
			break
		}
		keyed = true
		switch {
		case inTable:
		case key == "title":
			front.title = scalar(value + continuation(text, at))
		case key == "date":
			front.date = date(scalar(value))
		}
	}
	return frontMatter{}
}

// isProse judges a block whose first line has a colon. A key may have spaces, but
// then every line must be YAML, and the block must not be sentences that stand
// clear of the rules around them.
func isProse(block string) bool {
	first, oneWord, sentence := true, false, false
	for line := range strings.Lines(block) {
		if line = strings.TrimRight(line, " \t\n"); isFiller(line) || !first && (indentOf(line) > 0 || isItem(line+" ")) {
			continue
		}
		if key, _, _ := strings.Cut(line, ":"); first && !strings.Contains(strings.TrimRight(key, " \t"), " ") {
			return false
		}
		key, _, found := cutKey(line)
		if !found || first && isItem(line) {
			return true
		}
		first = false
		oneWord = oneWord || !strings.Contains(trimBlanks(key), " ") || isQuote(key[0])
		sentence = sentence || strings.ContainsAny(line[len(line)-1:], ".!?")
	}
	return !oneWord && (strings.HasPrefix(block, "\n") || sentence && strings.HasSuffix(block, "\n\n"))
}

// cutKey splits a line of YAML at the first colon before a blank, outside a quoted key.
func cutKey(line string) (key, value string, found bool) {
	at := indentOf(line)
	if at < len(line) && isQuote(line[at]) {
		at += 1 + strings.IndexByte(line[at+1:], line[at])
	}
	for ; at < len(line); at++ {
		if line[at] == ':' && (at+1 == len(line) || isBlankByte(line[at+1])) {
			return line[:at], line[at+1:], true
		}
	}
	return line, "", false
}

func isQuote(c byte) bool { return c == '"' || c == '\'' }

// continuation returns the indented lines at text[at:], which carry on a value.
func continuation(text string, at int) string {
	end := at
	for end < len(text) && text[end] == ' ' {
		_, end = sdk.Line(text, end)
	}
	return " " + text[at:end]
}

// scalar reads a quoted, folded or bare value as one line.
func scalar(value string) string {
	value = oneLine(value)
	if value == "" {
		return ""
	}
	quote := value[0]
	if quote == '>' || quote == '|' {
		_, value, _ = strings.Cut(value, " ")
		return value
	}
	if quote != '"' && quote != '\'' {
		value, _, _ = strings.Cut(" "+value, " #")
		return strings.TrimSpace(value)
	}
	var b strings.Builder
	for i := 1; i < len(value); i++ {
		rest := value[i:]
		if quote == '"' && (strings.HasPrefix(rest, `\"`) || strings.HasPrefix(rest, `\\`)) || quote == '\'' && strings.HasPrefix(rest, "''") {
			i++
		} else if value[i] == quote {
			break
		}
		b.WriteByte(value[i])
	}
	return b.String()
}

// sureDate returns a date that has one reading in the form of RFC 3339, or else "".
func sureDate(value string) string {
	dayFirst, monthFirst := dates.Read(value)
	if dayFirst != "" && monthFirst != "" && dayFirst != monthFirst {
		return ""
	}
	return max(dayFirst, monthFirst)
}

// date is sureDate, but makes do with the day of a time that cannot be read.
func date(value string) string {
	const day = len("2026-03-01")
	if at := sureDate(value); at != "" || len(value) < day || value[4] != '-' {
		return at
	}
	return sureDate(value[:day])
}
