package main

import (
	"bufio"
	"bytes"
	"cmp"
	"strconv"
	"strings"

	"github.com/emersion/go-message/textproto"
)

const maxHeader = 1 << 20

// A part is a message or one of its MIME parts.
type part struct {
	header textproto.Header
	// overlong is set if the header was cut to maxHeader.
	overlong  bool
	body      span
	mediaType string
	params    parameters
}

// openPart reads the header at the start of s.
func (f *file) openPart(s span, defaultType string) part {
	block := span{s.from, f.headerEnd(s)}
	p := part{overlong: block.size() > maxHeader, body: f.afterLine(span{block.to, s.to})}
	raw := f.bytes(block.first(maxHeader))
	fields, length := mendHeader(raw)
	if length < len(raw) && !p.overlong {
		p.body.from = s.from + int64(length)
	}
	// On an error the header has the fields so far.
	p.header, _ = textproto.ReadHeader(bufio.NewReaderSize(bytes.NewReader(fields), len(fields)))
	p.mediaType, p.params = parseParameters(p.header.Get("Content-Type"))
	if !strings.Contains(p.mediaType, "/") {
		p.mediaType = defaultType
	}
	return p
}

// headerEnd returns where the first empty line of s starts, or s.to.
func (f *file) headerEnd(s span) int64 {
	for ; s.size() > 0; s = f.afterLine(s) {
		if start := f.bytes(s.first(2)); len(start) == 0 || start[0] == '\n' || string(start) == "\r\n" {
			break
		}
	}
	return s.from
}

// mendHeader returns the fields that are used, in a form that the library accepts, and the
// header's length. A line that is no field continues the last one if a field of mail follows
// it. Otherwise it starts the body, whose blank line is missing.
func mendHeader(raw []byte) (fields []byte, length int) {
	used, lastField := false, -1
	for line := range bytes.Lines(raw) {
		folded := length > 0 && (line[0] == ' ' || line[0] == '\t')
		if name := fieldName(line); name != "" {
			used = isUsedField(name)
		} else if !folded {
			if lastField < 0 {
				lastField = lastMailField(raw)
			}
			if length >= lastField {
				break
			}
			if used {
				fields = append(fields, ' ')
			}
		}
		if used {
			fields = append(fields, line...)
		}
		length += len(line)
	}
	return fields, length
}

// lastMailField returns the offset of the last one, or 0.
func lastMailField(raw []byte) (last int) {
	at := 0
	for line := range bytes.Lines(raw) {
		if isMailField(fieldName(line)) {
			last = at
		}
		at += len(line)
	}
	return last
}

// fieldName returns the name of the field that the line starts, in lower case, or "".
func fieldName[Line string | []byte](line Line) string {
	end := 0
	for end < len(line) && line[end] > ' ' && line[end] <= '~' && line[end] != ':' {
		end++
	}
	colon := end
	for colon < len(line) && line[colon] == ' ' {
		colon++
	}
	if colon == len(line) || line[colon] != ':' {
		return ""
	}
	return strings.ToLower(string(line[:end]))
}

func isUsedField(name string) bool {
	switch name {
	case "from", "to", "cc", "subject", "date", "message-id", "mime-version", "content-type", "content-transfer-encoding", "content-disposition", "content-id":
		return true
	}
	return false
}

// isMailField reports whether a name shows that its line is of a header, and not of prose.
func isMailField(name string) bool {
	return isUsedField(name) || strings.HasPrefix(name, "x-") || name == "received" || name == "return-path" || name == "delivered-to"
}

// parameters are those of a Content-Type or Content-Disposition, by their names in lower case.
type parameters map[string]string

// parseParameters takes what mime.ParseMediaType refuses: repeated names, missing quotes and
// semicolons, and file names in charsets other than UTF-8.
func parseParameters(field string) (value string, params parameters) {
	end := strings.IndexAny(field+";", "; \t(")
	value, params = strings.ToLower(strings.Trim(field[:end], `"`)), parameters{}
	for rest := field[end:]; ; {
		name, after, found := strings.Cut(rest, "=")
		if !found {
			return value, params
		}
		name = strings.TrimSpace(name)
		name = strings.ToLower(name[strings.LastIndexAny(name, "; \t")+1:])
		var text string
		text, rest = cutValue(strings.TrimLeft(after, " \t"))
		params[name] = cmp.Or(params[name], text)
	}
}

func cutValue(s string) (value, rest string) {
	if !strings.HasPrefix(s, `"`) {
		value, rest, _ = strings.Cut(s, ";")
		return strings.TrimSpace(value), rest
	}
	var b strings.Builder
	i := 1
	for ; i < len(s) && s[i] != '"'; i++ {
		// Any other backslash is likelier to be of a path than to quote.
		if strings.HasPrefix(s[i:], `\"`) || strings.HasPrefix(s[i:], `\\`) {
			i++
		}
		b.WriteByte(s[i])
	}
	return b.String(), s[min(i+1, len(s)):]
}

// token returns a value that is one word, in lower case, without a comment after it.
func (p parameters) token(name string) string {
	value := strings.Trim(strings.TrimPrefix(p[name], name+"="), `"' `)
	return strings.ToLower(value[:strings.IndexAny(value+" ", " \t(,")])
}

// extended joins the sections of a value in the form of RFC 2231, and returns their charset.
func (p parameters) extended(name string) (value []byte, charset string) {
	for i := 0; ; i++ {
		key := name + "*" + strconv.Itoa(i)
		section, encoded := p[key+"*"]
		if i == 0 && !encoded {
			section, encoded = p[name+"*"]
		}
		if !encoded {
			plain, ok := p[key]
			if !ok {
				return value, charset
			}
			value = append(value, plain...)
			continue
		}
		if fields := strings.SplitN(section, "'", 3); i == 0 && len(fields) == 3 {
			charset, section = fields[0], fields[2]
		}
		value = appendUnescaped(value, []byte(section), '%')
	}
}

// children cuts a multipart at its boundaries. It returns nil if there is none.
func (m *message) children(p part) []span {
	if boundary := p.params["boundary"]; boundary != "" {
		if spans := m.cutAt(p.body, "--"+strings.TrimSpace(boundary)); spans != nil {
			return spans
		}
	}
	// The boundary is missing or wrong, so a line of dashes before a part's header stands for it.
	for rest := p.body; rest.size() > 0; rest.from = m.file.nextLine(rest, "--") {
		if line := m.file.line(rest); strings.HasPrefix(line, "--") && strings.HasPrefix(fieldName(m.file.line(m.file.afterLine(rest))), "content-") {
			return m.cutAt(rest, line)
		}
	}
	return nil
}

// cutAt goes on after a closing delimiter, since some programs use one boundary at two depths.
func (m *message) cutAt(rest span, delimiter string) (spans []span) {
	if len(delimiter) >= lineBytes {
		return nil
	}
	open := false
	for ; rest.size() > 0 && len(spans) <= maxParts+1; rest.from = m.file.nextLine(rest, delimiter) {
		suffix, ok := strings.CutPrefix(m.file.line(rest), delimiter)
		if !ok || suffix != "" && suffix != "--" {
			continue
		}
		if open {
			last := &spans[len(spans)-1]
			*last = m.file.trimLineEnd(span{last.from, rest.from})
		}
		if open = suffix == ""; open {
			spans = append(spans, m.file.afterLine(rest))
		}
	}
	if open && rest.size() == 0 {
		m.note("its last part has no end, so it may be cut short")
	}
	return spans
}
