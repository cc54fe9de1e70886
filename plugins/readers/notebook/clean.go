package main

import "strings"

const (
	// minBase64 is the length from which a run of its characters is taken for data, and not a word.
	minBase64 = 256
	escape    = "\x1b"
)

// clean returns a cell's source without embedded data, and without blank lines around it.
func clean(source text) string {
	s := strings.ReplaceAll(strings.ReplaceAll(string(source), "\r\n", "\n"), "\r", "\n")
	return strings.TrimRight(strings.TrimLeft(withoutBase64(withoutDataURIs(s)), "\n"), " \t\n")
}

// cleanOutput also undoes what is meant for a terminal. Of a line that a progress bar has
// written over and over, it keeps the last state.
func cleanOutput(output string) string {
	output = withoutEscapes(output)
	if !strings.ContainsAny(output, "\r\b") {
		return clean(text(output))
	}
	var out strings.Builder
	for line := range strings.SplitSeq(strings.ReplaceAll(output, "\b", ""), "\n") {
		line = strings.TrimRight(line, "\r ")
		out.WriteString(line[strings.LastIndexByte(line, '\r')+1:] + "\n")
	}
	return clean(text(out.String()))
}

// withoutEscapes removes colour codes, moves of the cursor, and the addresses of links.
func withoutEscapes(s string) string {
	if !strings.Contains(s, escape) {
		return s
	}
	var out strings.Builder
	for piece := range strings.SplitSeq(escape+"\\"+s, escape) {
		switch {
		case piece == "":
		case piece[0] == ']':
			_, rest, _ := strings.Cut(piece, "\a")
			out.WriteString(rest)
		default:
			rest := strings.TrimLeft(piece, "()")
			if piece[0] == '[' {
				rest = strings.TrimLeft(piece[1:], "0123456789;:?")
			}
			if rest != "" && rest[0] >= '0' && rest[0] <= '~' {
				rest = rest[1:]
			}
			out.WriteString(rest)
		}
	}
	return out.String()
}

// withoutDataURIs removes each, such as "data:image/png;base64,AAAA".
func withoutDataURIs(s string) string {
	const scheme, maxType = "data:", 100
	var out strings.Builder
	for {
		before, rest, found := strings.Cut(s, scheme)
		if !found {
			return out.String() + s
		}
		out.WriteString(before)
		mediaType, _, found := strings.Cut(rest[:min(len(rest), maxType)], ",")
		switch {
		case !found || !strings.Contains(mediaType, "/") || strings.ContainsAny(mediaType, " \n"):
			out.WriteString(scheme)
			s = rest
		case strings.HasSuffix(mediaType, ";base64"):
			s = afterBase64(rest[len(mediaType)+1:])
		default:
			s = afterQuoted(before, rest)
		}
	}
}

// afterBase64 follows the data from line to line, as long as the lines are full.
func afterBase64(s string) string {
	const minLine = 60
	for {
		n := base64Length(s)
		if n < minLine || !strings.HasPrefix(s[n:], "\n") || s[n-1] == '=' {
			return s[n:]
		}
		s = s[n+1:]
	}
}

// afterQuoted returns the rest from the end of a URI, which the character before it tells.
func afterQuoted(before, rest string) string {
	ends := " \n"
	if strings.HasSuffix(before, "(") {
		ends = ")\n"
	} else if strings.HasSuffix(before, `"`) || strings.HasSuffix(before, "'") {
		ends = before[len(before)-1:] + "\n"
	}
	if i := strings.IndexAny(rest, ends); i >= 0 {
		return rest[i:]
	}
	return ""
}

// withoutBase64 removes long runs of it. They have digits and both cases, unlike rules and DNA.
func withoutBase64(s string) string {
	var out strings.Builder
	kept := 0
	for at := 0; at < len(s); at++ {
		run := s[at : at+base64Length(s[at:])]
		if len(run) >= minBase64 && strings.ContainsAny(run, "0123456789") && run != strings.ToLower(run) && run != strings.ToUpper(run) {
			out.WriteString(s[kept:at])
			kept = at + len(run)
		}
		at += len(run)
	}
	return out.String() + s[kept:]
}

func base64Length(s string) int {
	for i := range len(s) {
		if c := s[i]; (c|0x20 < 'a' || c|0x20 > 'z') && (c < '/' || c > '9') && c != '+' && c != '=' {
			return i
		}
	}
	return len(s)
}
