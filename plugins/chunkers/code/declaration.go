package main

import "strings"

const (
	modifiers = " pub public private protected internal export default declare static abstract final sealed open partial " +
		"async unsafe extern override inline suspend data case typedef const readonly mutating fileprivate "
	statements = " if else for foreach while do switch case catch try return throw new await using lock with sizeof "
	// maxHead is as much of a line as is read, which bounds a heading in minified code.
	maxHead = 400
)

// leads reports whether a line belongs to the declaration below it.
func (l *language) leads(code string) bool {
	switch code[0] {
	case '@':
		// An annotation may share its line with the declaration.
		return !strings.HasSuffix(code, "{")
	case '[':
		return l.name == "csharp"
	case '#':
		return l.comment == "#" || strings.HasPrefix(code, "#[")
	case '/':
		return strings.HasPrefix(code, "//") || strings.HasPrefix(code, "/*")
	}
	return l.name == "cpp" && strings.HasPrefix(code, "template") && strings.HasSuffix(code, ">")
}

// declaration returns the heading of what a line declares, or "".
func (l *language) declaration(code string, member bool) (heading string, holds bool) {
	// A prototype, an import or a field is too small for a section.
	if code[len(code)-1] == ';' && !strings.Contains(code, "}") {
		return "", false
	}
	if len(code) > maxHead {
		code = strings.ToValidUTF8(code[:maxHead], "")
	}
	for word, rest := cutWord(code); word != ""; word, rest = cutWord(rest) {
		if holds = has(l.holders, word); holds || has(l.leaves, word) {
			if l.bare == anywhere && word != "function" && (strings.Contains(rest, "(") || strings.HasSuffix(rest, "*")) {
				break // A function that returns a struct.
			}
			if name := l.nameAfter(word, rest); name != "" {
				return strings.TrimSpace(word + " " + name), holds
			}
			break
		}
		if word == "pub" {
			rest = skipGroup(rest, '(', ')')
		} else if word == "extern" {
			rest = strings.TrimPrefix(rest, `"C" `)
		} else if word[0] != '@' && !has(modifiers, word) {
			break
		}
	}
	if l.bare == anywhere || l.bare == inHolders && member {
		return bareFunction(code), false
	}
	return "", false
}

// nameAfter reads the name that follows a keyword. A group in Go has a blank one.
func (l *language) nameAfter(keyword, rest string) string {
	switch {
	case keyword == "impl":
		name, _, _ := strings.Cut(skipGroup(rest, '<', '>'), "{")
		return strings.Join(strings.Fields(name), " ")
	case l.name == "go" && rest == "(":
		return " "
	case l.name == "go" && strings.HasPrefix(rest, "("):
		receiver, after, _ := strings.Cut(rest, ")")
		receiver, _, _ = strings.Cut(receiver, "[")
		name, _ := cutWord(trimIndent(after))
		return receiver[strings.LastIndexAny(receiver, "( \t*")+1:] + "." + name
	}
	name, after := cutWord(strings.TrimLeft(skipGroup(rest, '<', '>'), "*! "))
	if name == "class" && keyword == "enum" {
		name, _ = cutWord(after)
	}
	isVariable := keyword == "const" || keyword == "let" || keyword == "var"
	if isVariable && l.name != "go" && !strings.Contains(after, "=>") && !strings.Contains(after, "function") && !strings.HasSuffix(after, "{") {
		return ""
	}
	return name
}

// bareFunction returns the name in a line such as "static int *find(char *key) {".
func bareFunction(code string) string {
	head, _, found := strings.Cut(code, "(")
	head = strings.TrimRight(head, " ")
	if first, _ := cutWord(code); !found || has(statements, first) || strings.ContainsAny(head, "=\"'{}") {
		return ""
	}
	if strings.HasSuffix(head, ">") {
		head, _, _ = strings.Cut(head, "<")
	}
	from := len(head)
	for from > 0 && (isWordByte(head[from-1]) || head[from-1] == ':' || head[from-1] == '~') {
		from--
	}
	name := head[from:]
	if name == "" || name[0] == ':' || has(statements, name) || strings.Contains(name, ".") {
		return ""
	}
	return name
}

// cutWord splits off a name, which may be qualified, and the space after it.
func cutWord(s string) (word, rest string) {
	i := 0
	for i < len(s) && isWordByte(s[i]) {
		i++
	}
	return s[:i], trimIndent(s[i:])
}

func isWordByte(c byte) bool {
	return (c|0x20)-'a' < 26 || c-'0' < 10 || c == '_' || c == '$' || c == '.' || c == '@' || c >= 0x80
}

// skipGroup drops the bracketed group that s starts with, if any.
func skipGroup(s string, open, shut byte) string {
	depth := 0
	for i := 0; i < len(s) && s[0] == open; i++ {
		switch s[i] {
		case open:
			depth++
		case shut:
			if depth--; depth == 0 {
				return trimIndent(s[i+1:])
			}
		}
	}
	return s
}
