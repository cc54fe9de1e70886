package main

import (
	"strings"
)

// codeIndent is the indentation that makes a line code, and so no fence.
const codeIndent = 4

// rawBlocks are the kinds of HTML that a blank line does not end, by their starts and ends.
var rawBlocks = [...][2]string{
	{"<!--", "-->"}, {"<pre", "</pre>"}, {"<script", "</script>"}, {"<style", "</style>"}, {"<textarea", "</textarea>"},
	{"<?", "?>"}, {"<![cdata[", "]]>"},
}

// closer returns the line that ends the fence or HTML that a cell leaves open, or "".
func closer(source string) string {
	// end is what closes the open block, and margin how far the list item around it is indented.
	end, margin, listMargin := "", 0, 0
	for line := range strings.SplitSeq(source, "\n") {
		words := strings.TrimLeft(line, " ")
		indent := len(line) - len(words)
		if strings.TrimSpace(words) == "" {
			continue
		}
		if indent < margin {
			end, margin = "", 0
		}
		if end != "" {
			if closes(words, indent-margin, end) {
				end = ""
			}
			continue
		}
		if indent < listMargin {
			listMargin = 0
		}
		if indent-listMargin >= codeIndent {
			continue
		}
		if width := listMarker(words); width > 0 {
			listMargin, words = indent+width, words[width:]
		}
		end, margin = opens(words), listMargin
	}
	if end == "" {
		return ""
	}
	return strings.Repeat(" ", margin) + end + "\n"
}

// listMarker returns the width of the "- " or "1. " that starts an item, or 0.
func listMarker(line string) int {
	rest, marks := strings.TrimLeft(line, "0123456789"), ".)"
	if len(rest) == len(line) {
		marks = "-*+"
	}
	if len(rest) < 2 || !strings.Contains(marks, rest[:1]) || rest[1] != ' ' {
		return 0
	}
	return len(line) - len(strings.TrimLeft(rest[1:], " "))
}

// opens returns what closes the block that the line starts, or "".
func opens(line string) string {
	if strings.HasPrefix(line, "```") || strings.HasPrefix(line, "~~~") {
		info := strings.TrimLeft(line, line[:1])
		if line[0] == '`' && strings.Contains(info, "`") {
			return ""
		}
		return line[:len(line)-len(info)]
	}
	if !strings.HasPrefix(line, "<") {
		return ""
	}
	line = strings.ToLower(line)
	for _, block := range rawBlocks {
		rest, ok := strings.CutPrefix(line, block[0])
		isTag := strings.HasPrefix(block[1], "</")
		if ok && !strings.Contains(line, block[1]) && (!isTag || rest == "" || rest[0] == ' ' || rest[0] == '>') {
			return block[1]
		}
	}
	return ""
}

func closes(line string, indent int, end string) bool {
	if end[0] != '`' && end[0] != '~' {
		return strings.Contains(strings.ToLower(line), end)
	}
	return indent < codeIndent && strings.HasPrefix(line, end) && strings.TrimSpace(strings.TrimLeft(line, end[:1])) == ""
}

// isFrontMatter reports whether a cell starts with a closed block of YAML, as those of Quarto
// and Jupytext do, and not with a rule. Their keys are in lower case, unlike "Note:" in prose.
func isFrontMatter(source string) bool {
	rest, ok := strings.CutPrefix(source, "---\n")
	if !ok {
		return false
	}
	keyed := false
	for line := range strings.SplitSeq(rest, "\n") {
		key, _, found := strings.Cut(line+" ", ": ")
		switch line = strings.TrimRight(line, " \t"); {
		case line == "---" || line == "...":
			return keyed
		case keyed && (line == "" || strings.ContainsAny(line[:1], " -#")):
		case found && key != "" && strings.Trim(key, "abcdefghijklmnopqrstuvwxyz0123456789_-") == "":
			keyed = true
		default:
			return false
		}
	}
	return false
}
