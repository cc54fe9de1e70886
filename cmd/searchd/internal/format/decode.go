package format

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// sniffBytes is how much of a file's start decides whether it is text.
const sniffBytes = 8 << 10

const byteOrderMark = "\ufeff"

var (
	errBinary   = errors.New("it is binary, not text")
	errPDF      = errors.New("it is a PDF; give its name the extension .pdf")
	errEncoding = errors.New("it is binary, or text that is not UTF-8, UTF-16 or Windows-1252; save it as UTF-8")
)

// peek returns the start of r, and a reader of all of it.
func peek(r io.Reader) (*bufio.Reader, []byte, error) {
	buffered := bufio.NewReaderSize(r, sniffBytes)
	head, err := buffered.Peek(sniffBytes)
	if err == io.EOF {
		err = nil
	}
	return buffered, head, err
}

// unpack decompresses a gzipped file. It goes by the content, since
// downloads often lose or keep ".gz" wrongly.
func unpack(r io.Reader) (io.Reader, error) {
	buffered, head, err := peek(r)
	if err != nil || !bytes.HasPrefix(head, gzipMagic) {
		return buffered, err
	}
	unpacked, err := gzip.NewReader(buffered)
	if err != nil {
		return nil, damagedGzip(err)
	}
	return gzipReader{unpacked}, nil
}

var gzipMagic, pdfMagic = []byte{0x1f, 0x8b}, []byte("%PDF-")

type gzipReader struct{ io.Reader }

func (g gzipReader) Read(p []byte) (int, error) {
	n, err := g.Reader.Read(p)
	if err != nil && err != io.EOF {
		err = damagedGzip(err)
	}
	return n, err
}

func damagedGzip(err error) error {
	return fmt.Errorf("its gzip data is damaged or cut short: %w", err)
}

// asNarrowText turns UTF-16 and UTF-32 into UTF-8, and refuses what is not text.
func asNarrowText(r io.Reader) (io.Reader, error) {
	text, head, err := peek(r)
	if err != nil {
		return nil, err
	}
	if wide := wideEncoding(head); wide != nil {
		if text, head, err = peek(wide.NewDecoder().Reader(text)); err != nil {
			return nil, err
		}
	}
	if bytes.HasPrefix(head, pdfMagic) {
		return nil, errPDF
	}
	controls := 0
	for _, b := range head {
		// Backspace to carriage return, and escape, are usual in logs and manuals.
		if b < ' ' && (b < '\b' || b > '\r') && b != 0x1b {
			controls++
		}
	}
	if (controls > 2 || bytes.IndexByte(head, 0) >= 0) && controls*20 > len(head) || hasInnerNUL(head) {
		return nil, errBinary
	}
	return text, nil
}

// hasInnerNUL reports whether there is a NUL, other than those with which fixed-width
// exports pad the end of a line.
func hasInnerNUL(data []byte) bool {
	for i := bytes.IndexByte(data, 0); i >= 0; i = bytes.IndexByte(data, 0) {
		data = bytes.TrimLeft(data[i:], "\x00")
		if len(data) > 0 && data[0] != '\n' && data[0] != '\r' {
			return true
		}
	}
	return false
}

func wideEncoding(head []byte) encoding.Encoding {
	switch start := string(head[:min(4, len(head))]); {
	case start == "\xff\xfe\x00\x00", start == "\x00\x00\xfe\xff":
		return utf32.UTF32(utf32.LittleEndian, utf32.ExpectBOM)
	case strings.HasPrefix(start, "\xff\xfe"), strings.HasPrefix(start, "\xfe\xff"):
		return unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM)
	}
	// Without a mark, UTF-16 shows as ASCII with every other byte zero.
	var little, big int
	ascii := func(b byte) bool { return b >= ' ' && b <= '~' || b == '\n' || b == '\r' || b == '\t' }
	for i := 0; i+1 < len(head); i += 2 {
		switch {
		case ascii(head[i]) && head[i+1] == 0:
			little++
		case head[i] == 0 && ascii(head[i+1]):
			big++
		}
	}
	switch units := len(head) / 2; {
	case len(head)%2 != 0:
	case little*3 > units*2:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case big*3 > units*2:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return nil
}

// toUTF8 reads each byte that is not part of a UTF-8 sequence as Windows-1252.
// That serves a whole file in that encoding, and UTF-8 with a few stray bytes.
func toUTF8(raw []byte) (string, error) {
	if utf8.Valid(raw) {
		return string(raw), nil
	}
	var out strings.Builder
	out.Grow(len(raw) + len(raw)/8)
	var strays, clustered, run int
	for rest := raw; len(rest) > 0; {
		r, size := utf8.DecodeRune(rest)
		if r == utf8.RuneError && size == 1 {
			r = charmap.Windows1252.DecodeByte(rest[0])
			strays++
			run++
			if run >= 3 {
				clustered++
			}
		} else {
			run = 0
		}
		out.WriteRune(r)
		rest = rest[size:]
	}
	// Western languages seldom have three accented letters in a row, while the
	// legacy encodings of other scripts have little else.
	if clustered >= 4 && clustered*5 > strays {
		return "", errEncoding
	}
	return out.String(), nil
}

var (
	lineEnds    = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	colourCodes = regexp.MustCompile(`\x1b\[[0-9;]*[mK]`)
)

// normalize makes every line end "\n", turns NULs into spaces, and drops the colour codes of a
// saved log, whose last letter would otherwise join the next word.
func normalize(text string) string {
	if strings.Contains(text, "\r") {
		text = lineEnds.Replace(text)
	}
	if strings.Contains(text, "\x1b") {
		text = colourCodes.ReplaceAllLiteralString(text, "")
	}
	return strings.ReplaceAll(text, "\x00", " ")
}

// ReadAtMost reads all of r, and fails with tooLarge as soon as that is over limit bytes.
func ReadAtMost(r io.Reader, limit int, tooLarge error) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, int64(limit)+1))
	if err == nil && len(data) > limit {
		return nil, tooLarge
	}
	return data, err
}

// wholeText decodes a file that is one document.
func wholeText(r io.Reader) (string, error) {
	r, err := asNarrowText(r)
	if err != nil {
		return "", err
	}
	raw, err := ReadAtMost(r, MaxDocument, errTooLarge)
	switch {
	case err != nil:
		return "", err
	case hasInnerNUL(raw):
		return "", errBinary
	}
	text, err := toUTF8(raw)
	return strings.TrimLeft(normalize(text), byteOrderMark), err
}

// Text decodes a small file of settings as documents are decoded.
func Text(raw []byte) (string, error) { return wholeText(bytes.NewReader(raw)) }

// A Line is a line of text that is not blank, without the space around it.
type Line struct {
	Number int
	Text   string
}

// Lines yields the lines of a text file, gzipped or not, decoded as documents
// are.
func Lines(r io.Reader) iter.Seq2[Line, error] {
	return func(yield func(Line, error) bool) { readLines(r, yield) }
}

func readLines(r io.Reader, yield func(Line, error) bool) {
	r, err := unpack(r)
	if err == nil {
		r, err = asNarrowText(r)
	}
	if err != nil {
		yield(Line{}, err)
		return
	}
	scanner := bufio.NewScanner(r)
	scanner.Buffer(make([]byte, 64<<10), MaxDocument+len("\r\n"))
	scanner.Split(splitLine)
	number := 0
	for scanner.Scan() {
		number++
		text, err := toUTF8(scanner.Bytes())
		if err != nil {
			err = &RecordError{number, err}
		}
		// Files joined by cat have a mark at the start of each one.
		text = strings.TrimSpace(strings.TrimLeft(text, byteOrderMark))
		if (text != "" || err != nil) && !yield(Line{number, text}, err) {
			return
		}
	}
	if err := scanner.Err(); errors.Is(err, bufio.ErrTooLong) {
		yield(Line{}, fmt.Errorf("stopped at line %d: %w", number+1, errTooLarge))
	} else if err != nil {
		yield(Line{}, err)
	}
}

// splitLine ends a line at LF, CRLF or a lone CR.
func splitLine(data []byte, atEOF bool) (int, []byte, error) {
	end := bytes.IndexByte(data, '\n')
	if end < 0 {
		end = len(data)
	}
	if cr := bytes.IndexByte(data[:end], '\r'); cr >= 0 && cr < end-1 {
		return cr + 1, data[:cr], nil
	}
	return bufio.ScanLines(data, atEOF)
}
