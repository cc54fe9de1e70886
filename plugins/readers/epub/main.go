// Epub is the reader for books in EPUB 2 and 3. It joins their chapters, in reading order, into one
// HTML document for the html chunker.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/charset"

	"searchd/plugins/internal/zipped"
	"searchd/plugins/sdk"
)

//go:wasmexport searchd_read
func SearchdRead() int32 { return sdk.RunReader(read) }

func main() {}

var errDRM = errors.New("it is locked with DRM; get a copy without it from the seller or the publisher")

func read(f *sdk.InputFile) error {
	a, err := zipped.Open(f.Open(), "an epub")
	if err != nil {
		return err
	}
	a.Charset = charset.NewReaderLabel
	b := readBook(a)
	if a.Err() != nil {
		return a.Err()
	}
	f.SetMediaType("text/html")
	describe(f, b)
	return writeChapters(f, a, b)
}

func describe(f *sdk.InputFile, b *book) {
	if b.title != "" {
		f.SetTitle(b.title)
		// Without this the chunker would take the first chapter's heading for the title.
		f.Text("<title>" + html.EscapeString(b.title) + "</title>\n")
	}
	if b.at != "" {
		f.SetAt(b.at)
	}
	if b.language != "" {
		f.SetField("language", b.language)
	}
	if len(b.authors) == 1 {
		f.SetField("author", b.authors[0])
	} else if list, err := json.Marshal(b.authors); err == nil && len(b.authors) > 1 {
		f.SetFieldJSON("author", string(list))
	}
}

func writeChapters(f *sdk.InputFile, a *zipped.Archive, b *book) error {
	var missing, guessed []string
	hasText := false
	w := chapterWriter{archive: a, anchors: map[string]bool{}}
	for _, part := range b.chapters {
		if !a.Has(part) {
			missing = append(missing, part)
			continue
		}
		source, doubted := decode(a.Bytes(part))
		if isBinary(source) {
			failBinary(a)
		} else if doubted != "" {
			guessed = append(guessed, part+" as "+doubted)
		}
		if a.Err() != nil {
			return a.Err()
		}
		f.Text(w.rewrite(source, b.labels[part]))
		hasText = hasText || w.hasText
	}
	switch {
	case len(missing) > 0 && !hasText:
		a.Damaged()
	case !hasText:
		a.NoText()
	case len(missing) > 0:
		f.Note(fmt.Sprintf("chapters that the book lists are not in it (%.500s); get it again", strings.Join(missing, ", ")))
	}
	if len(guessed) > 0 {
		f.Note(fmt.Sprintf("chapters name no encoding or a wrong one (read %.500s); "+
			"if their letters are wrong, convert the book to UTF-8", strings.Join(guessed, ", ")))
	}
	return a.Err()
}

// failBinary is for a chapter that is no text. Some sellers encrypt chapters without listing them.
func failBinary(a *zipped.Archive) {
	if a.Has("META-INF/rights.xml") || a.Has("rights.xml") || a.Has("META-INF/sinf.xml") {
		a.Fail(errDRM)
	}
	a.Damaged()
}
