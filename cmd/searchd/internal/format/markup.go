package format

import (
	"html"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/net/html/atom"

	"searchd/plugins/mediatype"
)

// An export keeps the escapes and the markup of the system that it came from. They would glue
// themselves to words, or take the place of letters.

var (
	// entity needs its semicolon, or an address would lose the "&copy" of "?a=1&copy=2".
	entity     = regexp.MustCompile(`&(?:[A-Za-z][A-Za-z0-9]{1,31}|#[0-9]{1,7}|#[xX][0-9A-Fa-f]{1,6});`)
	tag        = regexp.MustCompile(`<(/?)([A-Za-z][A-Za-z0-9:-]*)(?:\s[^<>]*)?/?>`)
	jsonEscape = regexp.MustCompile(`\\(?:u[0-9A-Fa-f]{4}(?:\\u[0-9A-Fa-f]{4})*|["\\/bfnrt])`)
)

func withoutEntities(text string) string {
	if !strings.Contains(text, "&") {
		return text
	}
	return entity.ReplaceAllStringFunc(text, func(reference string) string {
		// The library also takes a known name that only begins the word, as in "&notes;".
		if letters := html.UnescapeString(reference); len(letters) == 1 || !strings.HasSuffix(letters, ";") {
			return letters
		}
		return reference
	})
}

// isHTML tells markup from a text that only speaks of tags, or of List<String>: all its tags are
// HTML's, one of them closes or breaks a line, and none is quoted as code.
func isHTML(text string) bool {
	if !strings.Contains(text, "<") || strings.Contains(text, "`") {
		return false
	}
	sure := false
	for _, match := range tag.FindAllStringSubmatch(text, maxSampledTags) {
		name := atom.Lookup([]byte(strings.ToLower(match[2])))
		// Word's tags and custom elements have a colon or a hyphen.
		if name == 0 && !strings.ContainsAny(match[2], ":-") {
			return false
		}
		sure = sure || match[1] != "" || name == atom.Br || name == atom.P || name == atom.Li
	}
	return sure
}

const maxSampledTags = 100

// textOfRecord joins a record's texts, and says which chunker they are for.
func textOfRecord(texts []string) (text, mediaType string) {
	separator, marked := "\n\n", make([]bool, len(texts))
	mediaType = "text/plain"
	for i, text := range texts {
		if marked[i] = isHTML(text); marked[i] {
			separator, mediaType = "\n<p>", mediatype.HTML
		}
	}
	for i := range texts {
		if !marked[i] {
			texts[i] = withoutEntities(texts[i])
		}
		if !marked[i] && mediaType == mediatype.HTML {
			texts[i] = html.EscapeString(texts[i])
		}
	}
	return normalize(strings.Join(texts, separator)), mediaType
}

// readableJSON puts the characters in place of the escapes in JSON's strings.
func readableJSON(text string) string {
	if strings.Contains(text, `\`) {
		text = jsonEscape.ReplaceAllStringFunc(text, func(escape string) string {
			letters, _ := jsontext.AppendUnquote(nil, `"`+escape+`"`) // Half a pair becomes U+FFFD.
			return string(letters)
		})
	}
	return normalize(withoutEntities(text))
}
