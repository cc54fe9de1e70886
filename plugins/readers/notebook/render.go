package main

import (
	"cmp"
	"strings"
)

const (
	maxHeadingLevel = 6
	// maxLanguage bounds the word after a fence.
	maxLanguage = 32
)

// A page is the Markdown so far.
type page struct {
	strings.Builder
	language string
}

func render(n *notebook) (string, error) {
	var p page
	if language := n.language(); len(language) <= maxLanguage && !strings.ContainsAny(language, "`\r\n") {
		p.language = language
	}
	for _, c := range n.Cells {
		if p.addCell(c); p.Len() > maxText {
			return "", errTooLong
		}
	}
	return p.String(), nil
}

func (p *page) addCell(c cell) {
	source := clean(cmp.Or(c.Source, c.Input))
	switch {
	case c.Type == "markdown", c.Type == "raw" && p.Len() == 0 && isFrontMatter(source):
		p.addMarkdown(source)
	case c.Type == "heading":
		p.addMarkdown(strings.Repeat("#", min(max(c.Level, 1), maxHeadingLevel)) + " " + strings.ReplaceAll(source, "\n", " "))
	case c.Type == "code":
		p.addFenced(p.language, source)
	default:
		p.addFenced("", source)
	}
	p.addOutputs(c.Outputs)
}

func (p *page) addOutputs(outputs []output) {
	// What a cell prints is saved in pieces, which may end within a word.
	var printed strings.Builder
	flush := func() {
		p.addFenced("", cleanOutput(printed.String()))
		printed.Reset()
	}
	for _, o := range outputs {
		if o.Type == "stream" {
			printed.WriteString(string(o.Text))
			continue
		}
		flush()
		switch result := string(cmp.Or(o.Data.Plain, o.Text)); {
		case o.Data.Markdown != "":
			p.addMarkdown(clean(o.Data.Markdown))
		case o.ErrorName != "":
			p.addFenced("", cleanOutput(string(o.ErrorName+": "+o.ErrorValue)))
		case !isPlaceholder(result):
			p.addFenced("", cleanOutput(result))
		}
	}
	flush()
}

// isPlaceholder recognises what stands for a picture or a widget, as "<Figure size 640x480 with 1 Axes>".
func isPlaceholder(result string) bool {
	return !strings.Contains(result, "\n") && strings.HasPrefix(result, "<") && strings.HasSuffix(result, ">") &&
		(strings.HasPrefix(result, "<Figure ") || strings.HasPrefix(result, "<IPython.") || strings.Contains(result, " at 0x"))
}

// addFenced uses a fence that is longer than any run of backticks in the content.
func (p *page) addFenced(language, content string) {
	if strings.TrimSpace(content) == "" {
		return
	}
	longest := 2
	for rest := content; strings.Contains(rest, "```"); {
		run := rest[strings.Index(rest, "```"):]
		rest = strings.TrimLeft(run, "`")
		longest = max(longest, len(run)-len(rest))
	}
	fence := strings.Repeat("`", longest+1)
	p.add(fence, language, "\n", content, "\n", fence, "\n\n")
}

func (p *page) addMarkdown(source string) {
	if strings.TrimSpace(source) == "" {
		return
	}
	if p.Len() == 0 && (strings.HasPrefix(source, "---") || strings.HasPrefix(source, "+++")) && !isFrontMatter(source) {
		// Front matter is looked for only on the first line.
		p.add("\n")
	}
	p.add(source, "\n", closer(source), "\n")
}

func (p *page) add(pieces ...string) {
	for _, piece := range pieces {
		p.WriteString(piece)
	}
}
