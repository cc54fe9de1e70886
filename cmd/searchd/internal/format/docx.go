package format

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"searchd/plugins/mediatype"
)

const (
	// maxDocx is the most bytes of the file, which are mostly pictures.
	maxDocx = 128 << 20
	// maxXMLFile is the most bytes that one of a docx's XML files may expand to.
	maxXMLFile = 256 << 20
	// maxUnpacked is the most that all the files which are read may expand to, with those of
	// embedded documents.
	maxUnpacked = 4 * maxXMLFile
	// maxXMLDepth bounds the XML decoder's stack.
	maxXMLDepth = 1000
	// maxDocxItems bounds the files of the archive, its styles and a file's relationships, which
	// are all kept in memory.
	maxDocxItems = 50_000
	// maxStyleID is the longest that is kept. Word's own are no longer.
	maxStyleID = 253
	// maxRelationship is the most bytes of the id, kind and target of one that is kept.
	maxRelationship = 1024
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
	errDocxUnpacked  = fmt.Errorf("its parts together expand past %d MiB, the limit for a docx; split it", maxUnpacked>>20)
	errDocxFiles     = fmt.Errorf("it holds over %d files, the limit for a docx; split it", maxDocxItems)
	errDocxNoText    = errors.New("it is a docx with no text; if it holds scans, run them through OCR first")
)

// A docxReading is what a docx shares with those that are embedded in it.
type docxReading struct {
	ctx context.Context
	// flow is the innermost one, which takes the text.
	flow *flow
	// unpacked counts the bytes of the files that were opened.
	unpacked uint64
	// notes name the first things that were left out, and leftOut counts them all.
	notes   []string
	leftOut int
	// err is a failure that a visitor met, and ends the reading.
	err error
}

// A docx is one archive that is being read.
type docx struct {
	*docxReading
	// depth is 0 for the file itself, and 1 for a document in it.
	depth int
	// files has them by their names in small letters, since Word overlooks case.
	files map[string]*zip.File
	// taken has the parts that were read already, however often they are shown.
	taken  map[string]bool
	styles styles
	// title is the first paragraph in that style.
	title, statedTitle string
}

func readDocx(ctx context.Context, r io.Reader) (Document, error) {
	data, err := ReadAtMost(r, maxDocx, errDocxTooLarge)
	if err != nil {
		return Document{}, err
	}
	d := docx{docxReading: &docxReading{ctx: ctx, flow: &flow{}}}
	if err := d.read(data); err != nil {
		return Document{}, err
	}
	if strings.TrimSpace(d.flow.out.String()) == "" {
		if len(d.notes) > 0 {
			return Document{}, fmt.Errorf("it is a docx with no text of its own, and %s", d.notes[0])
		}
		return Document{}, errDocxNoText
	}
	doc, err := d.flow.out.document(cmp.Or(d.title, statedTitle(d.statedTitle)), mediatype.Docx)
	if err != nil {
		return Document{}, err
	}
	doc.Notes = d.allNotes()
	return doc, nil
}

// read writes the body and then the notes to the flow.
func (d *docx) read(data []byte) error {
	if err := d.list(data); err != nil {
		return err
	}
	roots, err := d.relationships("")
	if err != nil {
		return err
	}
	body := targetOf(roots, "officeDocument", "word/document.xml")
	if d.files[strings.ToLower(body)] == nil {
		return errDocxDamaged
	}
	if err := d.scan("docProps/core.xml", textOfElement("title", &d.statedTitle)); err != nil {
		return err
	}
	related, err := d.relationships(body)
	if err != nil {
		return err
	}
	beside := func(kind string) string { return targetOf(related, kind, path.Join(path.Dir(body), kind+".xml")) }
	if err := d.scan(beside("styles"), d.styles.visitor()); err != nil {
		return err
	}
	for _, file := range []string{body, beside("footnotes"), beside("endnotes")} {
		if err := d.readParagraphs(file); err != nil {
			return err
		}
	}
	return nil
}

// list finds the files of the archive.
func (d *docx) list(data []byte) error {
	if bytes.HasPrefix(data, []byte(compoundFile)) {
		return errDocxEncrypted
	}
	// Package zip reads entries while it finds them, however few the archive states.
	if bytes.Count(data, []byte(zipEntry)) > maxDocxItems {
		return errDocxFiles
	}
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return errDocxDamaged
	}
	d.files, d.taken = map[string]*zip.File{}, map[string]bool{}
	for _, f := range archive.File {
		name := path.Clean("/" + strings.ReplaceAll(f.Name, `\`, "/"))
		d.files[strings.ToLower(name[1:])] = f
	}
	return nil
}

// open charges a file's stated size to the limits. Package zip fails one that outgrows it.
func (d *docx) open(file string) (io.ReadCloser, error) {
	f := d.files[strings.ToLower(file)]
	if f.UncompressedSize64 > maxXMLFile {
		return nil, errDocxExpands
	}
	d.unpacked += f.UncompressedSize64
	if d.unpacked > maxUnpacked {
		return nil, errDocxUnpacked
	}
	r, err := f.Open()
	if err != nil {
		return nil, errDocxDamaged
	}
	return r, nil
}
