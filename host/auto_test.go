package host

import (
	"slices"
	"testing"

	"searchd/plugins/mediatype"
)

func TestAutoPicksABuiltInChunkerByMediaType(t *testing.T) {
	for mediaType, want := range map[string]string{
		"Text/HTML; charset=utf-8": "html", mediatype.PDF: "markdown", mediatype.Docx: "markdown", mediatype.RST: "plain",
		mediatype.OfCode("a.rs"): "code", "text/javascript": "code", "text/x-log": "plain", "": "plain",
	} {
		if got := autoChunker(mediaType); got != want || !slices.Contains(Builtins("chunker"), got) {
			t.Errorf("%q: got %s, want %s", mediaType, got, want)
		}
	}
}
