// Code is the chunker for source code. Each function, type or class starts a
// section, together with the comments and attributes above it, and a method has
// its class as context. The language comes from the option "language" or else
// the source's extension or media type; a file in any other is cut between
// paragraphs.
//
// It parses nothing. It skips comments and strings, and takes nesting from
// indentation, so code that does not compile is cut too.
package main

import (
	"errors"
	"strings"

	"searchd/plugins/sdk"
)

// runBytes keeps all but the longest functions in one section.
const runBytes = 8 << 10

//go:wasmexport searchd_chunk
func SearchdChunk() int32 { return sdk.RunChunker(chunk) }

func main() {}

func chunk(d *sdk.Document) error {
	lang := languageOf(d.Source(), d.MediaType())
	if name, ok := d.Option("language"); ok {
		if lang = languageNamed(name); lang == nil {
			return errors.New("the option language must be one of " + languageNames())
		}
	}
	var headings []sdk.Heading
	if lang != nil {
		d.SetField("language", lang.name)
		if lang.name == "javascript" && isMinified(d.Text) {
			d.Log(sdk.Warning, "minified JavaScript is left out: "+d.Source())
			return nil
		}
		headings = findDeclarations(d.Text, lang)
	}
	d.Outline(0, headings, runBytes)
	return nil
}

// isMinified reports whether lines are far longer than people write them.
func isMinified(text string) bool {
	const leastSize, leastLine = 16 << 10, 2 << 10
	return len(text) >= leastSize && len(text)/(strings.Count(text, "\n")+1) >= leastLine
}

// A block is a declaration whose body has not ended.
type block struct {
	indent int
	// holds is set for a class or the like, whose members are sections too.
	holds bool
}

// findDeclarations returns headings that take up no text, so every line is kept.
func findDeclarations(text string, lang *language) (headings []sdk.Heading) {
	var open []block
	lex := lexer{lang: lang}
	// lead is the start of the comments and attributes just above, or -1.
	lead := -1
	for from, next := 0, 0; from < len(text) && len(headings) < sdk.MaxHeadings; from = next {
		var line string
		line, next = sdk.Line(text, from)
		code := trimIndent(line)
		indent, continued := len(line)-len(code), lex.closer != ""
		lex.scan(code)
		switch {
		case continued:
			continue
		case code == "":
			lead = -1
			continue
		case lang.leads(code):
			if lead < 0 {
				lead = from
			}
			continue
		}
		start := from
		if lead >= 0 {
			start, lead = lead, -1
		}
		if continuesHead(code) {
			continue
		}
		for len(open) > 0 && open[len(open)-1].indent >= indent {
			open = open[:len(open)-1]
		}
		member := len(open) > 0
		if member && !open[len(open)-1].holds {
			continue
		}
		if name, holds := lang.declaration(code, member); name != "" {
			headings = append(headings, sdk.Heading{Level: len(open) + 1, Text: name, From: start, To: start})
			open = append(open, block{indent, holds})
		} else if !member || strings.HasSuffix(code, "{") {
			// What is indented under any other statement declares nothing.
			open = append(open, block{indent, false})
		}
	}
	return headings
}

// continuesHead reports whether a line may be no deeper than its declaration
// without ending it.
func continuesHead(code string) bool {
	switch code {
	case "where", "public:", "protected:", "private:":
		return true
	}
	return code[0] == '{' || code[0] == ')' || code[0] == '#'
}

func trimIndent(s string) string {
	i := 0
	for i < len(s) && (s[i] == ' ' || s[i] == '\t') {
		i++
	}
	return s[i:]
}
