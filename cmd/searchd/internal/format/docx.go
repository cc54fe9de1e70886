package format

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strconv"
	"strings"

	"searchd/plugins/mediatype"
)

const (
	// maxDocx is the most bytes of the file, which are mostly pictures.
	maxDocx = 128 << 20
	// maxXMLFile is the most bytes that one of a docx's XML files may expand to.
	maxXMLFile = 256 << 20
	// maxXMLDepth bounds the XML decoder's stack.
	maxXMLDepth = 1000
	// maxDocxItems bounds the files of the archive, and the styles, which are all kept in memory.
	maxDocxItems = 50_000
	// maxStyleID is the longest that is kept. Word's own are no longer.
	maxStyleID = 253
	// zipEntry starts each file's entry in an archive's directory.
	zipEntry = "PK\x01\x02"
	// compoundFile starts the container of an encrypted docx, and of an old .doc.
	compoundFile = "\xd0\xcf\x11\xe0"
	// titleLevel marks the style of the document's title. Headings are 1 to 9.
	titleLevel = -1
)

var (
	errDocxEncrypted = errors.New("it is an encrypted Word file, or an old .doc; save it as .docx without a password")
	errDocxDamaged   = errors.New("it is damaged, or is not a docx; save it again from Word")
	errDocxTooLarge  = fmt.Errorf("it is larger than %d MiB, the limit for a docx; split it", maxDocx>>20)
	errDocxExpands   = fmt.Errorf("it expands past %d MiB, the limit for a docx; split it", maxXMLFile>>20)
	errDocxFiles     = fmt.Errorf("it holds over %d files, the limit for a docx; split it", maxDocxItems)
	errDocxNoText    = errors.New("it is a docx with no text; if it holds scans, run them through OCR first")
)

// A docx is one that is being read.
type docx struct {
	ctx     context.Context
	archive *zip.Reader
	// levels holds the heading level of styles, by id.
	levels map[string]int
	title  string
	out    extracted
	// text is that of the paragraph or row being read.
	text []byte
}

func readDocx(ctx context.Context, r io.Reader) (Document, error) {
	data, err := ReadAtMost(r, maxDocx, errDocxTooLarge)
	if err != nil {
		return Document{}, err
	}
	if bytes.HasPrefix(data, []byte(compoundFile)) {
		return Document{}, errDocxEncrypted
	}
	// Package zip reads entries while it finds them, however few the archive states.
	if bytes.Count(data, []byte(zipEntry)) > maxDocxItems {
		return Document{}, errDocxFiles
	}
	d := docx{ctx: ctx, levels: map[string]int{}}
	if d.archive, err = zip.NewReader(bytes.NewReader(data), int64(len(data))); err != nil {
		return Document{}, errDocxDamaged
	}
	body, stated := "word/document.xml", ""
	err = d.scan("_rels/.rels", func(token xml.Token) bool {
		if e, ok := token.(xml.StartElement); ok && strings.HasSuffix(attribute(e, "Type"), "/officeDocument") {
			body = strings.TrimPrefix(attribute(e, "Target"), "/")
		}
		return false
	})
	if _, missing := fs.Stat(d.archive, body); err != nil || missing != nil {
		return Document{}, cmp.Or(err, errDocxDamaged)
	}
	beside := func(name string) string { return path.Join(path.Dir(body), name) }
	for _, step := range []struct {
		file  string
		visit visitor
	}{
		{"docProps/core.xml", textOfElement("title", &stated)},
		{beside("styles.xml"), d.styles()},
		{body, d.paragraphs()},
		{beside("footnotes.xml"), d.paragraphs()},
		{beside("endnotes.xml"), d.paragraphs()},
	} {
		if err := d.scan(step.file, step.visit); err != nil {
			return Document{}, err
		}
	}
	if strings.TrimSpace(d.out.String()) == "" {
		return Document{}, errDocxNoText
	}
	return d.out.document(cmp.Or(d.title, statedTitle(stated)), mediatype.Docx)
}

// A visitor takes each token, and may ask to skip the element that one starts.
type visitor func(xml.Token) (skip bool)

// scan visits a file of the archive, if it is there. Package zip fails one that outgrows
// its stated size.
func (d *docx) scan(file string, visit visitor) error {
	f, err := d.archive.Open(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return errDocxDamaged
	}
	defer f.Close()
	if info, err := f.Stat(); err != nil || info.Size() < 0 || info.Size() > maxXMLFile {
		return errDocxExpands
	}
	// The decoder holds a token whole, however long.
	oneToken := &io.LimitedReader{R: &tagGuard{Reader: cancellable{d.ctx, f}}}
	decoder := xml.NewDecoder(oneToken)
	// It holds the tags of the open elements too. For each, open has the bytes of those so far.
	open := []int64{0}
	// skipTo is the depth of the element being skipped, or 0.
	for skipTo := 0; d.out.Len()+len(d.text) <= MaxDocument; {
		depth, start := len(open)-1, decoder.InputOffset()
		oneToken.N = MaxDocument + 1 - open[depth]
		token, err := decoder.Token()
		switch {
		case oneToken.N <= 0:
			return errTooLarge
		case err == io.EOF:
			return nil
		case errors.Is(err, errAttributes):
			return err
		case err != nil || depth > maxXMLDepth:
			return errDocxDamaged
		}
		if _, ok := token.(xml.StartElement); ok {
			open = append(open, open[depth]+decoder.InputOffset()-start)
		}
		if skipTo == 0 && visit(token) {
			skipTo = len(open) - 1
		}
		if _, ok := token.(xml.EndElement); ok {
			open = open[:depth]
			if depth <= skipTo {
				skipTo = 0
			}
		}
	}
	return errTooLarge
}

func attribute(e xml.StartElement, name string) string {
	for _, a := range e.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

func textOfElement(name string, text *string) visitor {
	inside := false
	return func(token xml.Token) bool {
		if data, ok := token.(xml.CharData); ok && inside {
			*text = string(data)
		}
		e, ok := token.(xml.StartElement)
		inside = ok && e.Name.Local == name
		return false
	}
}

// outlineLevel counts from 1, where the file counts from 0 and has 9 for none.
func outlineLevel(e xml.StartElement) int {
	if n, err := strconv.Atoi(attribute(e, "val")); err == nil && n >= 0 && n < 9 {
		return n + 1
	}
	return 0
}

// styles finds the heading styles by their names, which stay English where Word translates
// the ids.
func (d *docx) styles() visitor {
	id := ""
	return func(token xml.Token) bool {
		switch e, _ := token.(xml.StartElement); e.Name.Local {
		case "style":
			id = attribute(e, "styleId")
			if len(id) > maxStyleID || len(d.levels) >= maxDocxItems {
				id = ""
				return true
			}
		case "name":
			name := strings.ToLower(attribute(e, "val"))
			if n, ok := strings.CutPrefix(name, "heading "); ok && len(n) == 1 && n >= "1" && n <= "9" {
				d.levels[id] = int(n[0] - '0')
			} else if name == "title" {
				d.levels[id] = titleLevel
			}
		case "basedOn":
			if level := d.levels[attribute(e, "val")]; level > 0 && d.levels[id] == 0 {
				d.levels[id] = level
			}
		case "outlineLvl":
			if d.levels[id] != titleLevel {
				d.levels[id] = outlineLevel(e)
			}
		}
		return false
	}
}

// paragraphs writes the text as it stands with all tracked changes accepted. A
// table's row is a line.
func (d *docx) paragraphs() visitor {
	// A text box nests paragraphs, which join the one that holds it.
	var level, nested, rows int
	inText := false
	return func(token xml.Token) bool {
		switch e := token.(type) {
		case xml.CharData:
			if inText {
				d.text = append(d.text, e...)
			}
		case xml.StartElement:
			switch e.Name.Local {
			case "del", "moveFrom", "Fallback", "tabs", "pPrChange", "rPr", "rt":
				return true
			case "t":
				inText = true
			case "p":
				nested++
				if nested > 1 {
					d.text = append(d.text, '\n')
				}
			case "tr":
				rows++
			case "pStyle":
				level = d.levels[attribute(e, "val")]
			case "outlineLvl":
				level = outlineLevel(e)
			case "tab", "ptab":
				d.text = append(d.text, '\t')
			case "br", "cr":
				d.text = append(d.text, '\n')
			case "noBreakHyphen":
				d.text = append(d.text, '-')
			}
		case xml.EndElement:
			inText = false
			switch e.Name.Local {
			case "p":
				nested, d.text = nested-1, append(d.text, ' ')
			case "tc":
				d.text = append(d.text, "| "...)
			case "tr":
				rows, level, d.text = rows-1, 0, bytes.TrimSuffix(d.text, []byte("| "))
			}
			if nested == 0 && rows == 0 && len(d.text) > 0 {
				d.paragraph(level, strings.TrimSpace(string(d.text)))
				d.text, level = d.text[:0], 0
			}
		}
		return false
	}
}

func (d *docx) paragraph(level int, text string) {
	if level == titleLevel && d.title == "" {
		d.title = text
	}
	if level > 0 {
		d.out.heading(level, text)
	} else if text != "" {
		d.out.lines(text + "\n\n")
	}
}
