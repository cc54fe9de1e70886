// Opendocument is the reader for the texts, spreadsheets and presentations of LibreOffice and its kin:
// odt, ods, odp and their templates. It goes by the type that the file states, and not by its name.
package main

import (
	"cmp"
	"fmt"
	"strings"

	"searchd/plugins/internal/zipped"
	"searchd/plugins/sdk"
)

//go:wasmexport searchd_read
func SearchdRead() int32 { return sdk.RunReader(read) }

func main() {}

const (
	typePrefix   = "application/vnd.oasis.opendocument."
	manifestPart = "META-INF/manifest.xml"
)

// A document is a file that is being read.
type document struct {
	file    *sdk.InputFile
	archive *zipped.Archive
	styles  map[styleName]style
	// inObject is set while an embedded object is read.
	inObject bool
	// keepsSpaces is set for a spreadsheet, where LibreOffice does not collapse a run of them as the format demands.
	keepsSpaces bool
}

func read(f *sdk.InputFile) error {
	a, err := zipped.Open(f.Open(), "an OpenDocument file")
	if err != nil {
		return err
	}
	d := &document{file: f, archive: a, styles: map[styleName]style{}}
	kind, known := strings.CutPrefix(d.mediaType(), typePrefix)
	if !known {
		a.Damaged()
	}
	if a.Err() != nil {
		return a.Err()
	}
	// A template's type is that of its documents with "-template".
	switch kind, _, _ = strings.Cut(kind, "-"); kind {
	case "text":
		return d.readText()
	case "spreadsheet":
		return d.readSpreadsheet()
	case "presentation":
		return d.readPresentation()
	}
	return fmt.Errorf("it is an OpenDocument file of the kind %.40q, and no text, spreadsheet or presentation; export it as PDF", kind)
}

// mediaType also fails a file that has a password, which only its manifest tells.
func (d *document) mediaType() (mediaType string) {
	if d.archive.Has(manifestPart) {
		d.archive.Walk(manifestPart, func(root zipped.Node) {
			for n := range root.Descendants() {
				if n.Name == "encryption-data" {
					d.archive.Fail(zipped.ErrPassword)
				} else if n.Attr("full-path") == "/" {
					mediaType = n.Attr("media-type")
				}
			}
		})
	}
	if d.archive.Has("mimetype") {
		return strings.TrimSpace(string(d.archive.Bytes("mimetype")))
	}
	return mediaType
}

// walkBody gives visit the element that holds the content, once the styles before it are known.
func (d *document) walkBody(visit func(zipped.Node)) {
	d.archive.Stream("content.xml", func(root zipped.Node) {
		for n := range root.Children() {
			switch n.Name {
			case "automatic-styles":
				d.readStyles(n)
			case "body":
				visit(n)
				if n.IsOpen() {
					return
				}
			}
		}
	})
}

func (d *document) properties() (title, at string) {
	if !d.archive.Has("meta.xml") {
		return "", ""
	}
	var created, modified string
	d.archive.Walk("meta.xml", func(root zipped.Node) {
		for n := range root.Descendants() {
			switch n.Name {
			case "title":
				title = zipped.StatedTitle(n.Text())
			case "creation-date":
				created = zipped.StatedTime(n.Text())
			case "date":
				modified = zipped.StatedTime(n.Text())
			}
		}
	})
	return title, cmp.Or(modified, created)
}
