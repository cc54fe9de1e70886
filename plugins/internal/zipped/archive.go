// Package zipped opens the formats that are a zip of XML parts, and walks those parts, within
// limits on entries, size and depth.
//
// An Archive keeps its first error, and from then on every walk ends at once. So a reader is
// written as if nothing could fail, and returns Err at its end.
package zipped

import (
	"archive/zip"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path"
	"strings"
)

const (
	// maxEntries bounds the files of an archive.
	maxEntries = 50_000
	// maxDirectory bounds the bytes that list them. Package zip reads entries while it finds
	// them, however few the archive states.
	maxDirectory = 16 << 20
	// maxPart is the most that a part may unpack to if what it says is kept in memory.
	maxPart = 64 << 20
	// maxStreamedPart is the most for the others. A sheet of a million rows needs about half.
	maxStreamedPart = 1 << 30
	// maxUnpacked bounds the sum of the parts that are read, with each counted as often as it is.
	maxUnpacked = 4 << 30
	// encryptedFlag marks an entry that has a password.
	encryptedFlag = 1
)

// ErrPassword is for a file that cannot be read without one.
var ErrPassword = errors.New("it is encrypted with a password; save a copy without one")

// An Archive is a file that is being read.
type Archive struct {
	// Charset, if set, decodes XML that declares an encoding other than UTF-8 and UTF-16.
	Charset func(label string, r io.Reader) (io.Reader, error)

	format string
	// parts has each entry under its name, and also under its folded name if that is free.
	parts    map[string]*zip.File
	unpacked uint64
	// text counts the bytes that Text values have taken.
	text int
	err  error
}

// Open reads an archive's directory. The format is for messages, as in "an xlsx".
func Open(file *io.SectionReader, format string) (*Archive, error) {
	a := &Archive{format: format, parts: map[string]*zip.File{}}
	if file.Size() == 0 {
		return nil, errors.New("it is empty (0 bytes); save or copy it again")
	}
	if err := compoundFileError(file, format); err != nil {
		return nil, err
	}
	directory := &meteredFile{ReaderAt: file, left: maxDirectory}
	z, err := zip.NewReader(directory, file.Size())
	switch {
	case directory.left < 0:
		return nil, a.overLimit("its list of files is over %d MiB", maxDirectory>>20)
	case err != nil:
		return nil, a.damaged()
	case len(z.File) > maxEntries:
		return nil, a.overLimit("it holds over %d files", maxEntries)
	}
	directory.lifted = true
	for _, f := range z.File {
		a.parts[fold(f.Name)] = f
	}
	for _, f := range z.File {
		a.parts[f.Name] = f
	}
	return a, nil
}

// A meteredFile fails after some bytes, until that limit is lifted.
type meteredFile struct {
	io.ReaderAt
	left   int
	lifted bool
}

func (m *meteredFile) ReadAt(p []byte, offset int64) (int, error) {
	if !m.lifted {
		if m.left -= len(p); m.left < 0 {
			return 0, io.ErrShortBuffer
		}
	}
	return m.ReaderAt.ReadAt(p, offset)
}

// fold removes the differences between a reference and an entry's name that office programs overlook.
func fold(name string) string {
	if plain, err := url.PathUnescape(name); err == nil {
		name = plain
	}
	return strings.ToLower(strings.TrimPrefix(path.Clean(strings.ReplaceAll(name, `\`, "/")), "/"))
}

// Resolve returns the name of the part that an absolute or relative address in the part base names.
func Resolve(base, address string) string {
	address, _, _ = strings.Cut(strings.ReplaceAll(address, `\`, "/"), "#")
	if plain, err := url.PathUnescape(address); err == nil {
		address = plain
	}
	if !strings.HasPrefix(address, "/") {
		address = path.Dir(base) + "/" + address
	}
	return path.Clean("/" + address)[1:]
}

func (a *Archive) find(name string) *zip.File {
	if f := a.parts[name]; f != nil || name == "" {
		return f
	}
	return a.parts[fold(name)]
}

// Has reports whether there is such a part.
func (a *Archive) Has(name string) bool { return a.find(name) != nil }

// open returns nil if the archive has failed, or fails now. The stated size can be trusted,
// since package zip fails a part that outgrows it.
func (a *Archive) open(name string, limit uint64) io.ReadCloser {
	switch f := a.find(name); {
	case a.err != nil:
	case f == nil:
		a.Damaged()
	case f.Flags&encryptedFlag != 0:
		a.Fail(ErrPassword)
	case f.Method != zip.Store && f.Method != zip.Deflate:
		a.Fail(fmt.Errorf("it is zipped by a method that %s may not use; save it again", a.format))
	case f.UncompressedSize64 > limit:
		a.OverLimit("its part %.100q unpacks to over %d MiB", name, limit>>20)
	case a.unpacked+f.UncompressedSize64 > maxUnpacked:
		a.OverLimit("it unpacks to over %d GiB", maxUnpacked>>30)
	default:
		a.unpacked += f.UncompressedSize64
		if r, err := f.Open(); err == nil {
			return r
		}
		a.Damaged()
	}
	return nil
}

// Bytes returns a part, which must be there.
func (a *Archive) Bytes(name string) []byte {
	r := a.open(name, maxPart)
	if r == nil {
		return nil
	}
	defer r.Close()
	content, err := io.ReadAll(r)
	if err != nil {
		a.Damaged()
		return nil
	}
	return content
}

// Err returns the first failure.
func (a *Archive) Err() error { return a.err }

// Fail ends the reading, unless an earlier failure has.
func (a *Archive) Fail(err error) { a.err = cmp.Or(a.err, err) }

// Damaged fails a file that is not what its format demands.
func (a *Archive) Damaged() { a.Fail(a.damaged()) }

// OverLimit fails a file with a phrase such as "it holds over %d files".
func (a *Archive) OverLimit(phrase string, args ...any) { a.Fail(a.overLimit(phrase, args...)) }

// NoText fails a file from which nothing is left.
func (a *Archive) NoText() {
	a.Fail(errors.New("it has no text; if it holds scans or pictures, run them through OCR first"))
}

func (a *Archive) damaged() error {
	return fmt.Errorf("it is damaged, or is not %s; save it again", a.format)
}

func (a *Archive) overLimit(phrase string, args ...any) error {
	return fmt.Errorf("%s, the limit for %s; split it", fmt.Sprintf(phrase, args...), a.format)
}
