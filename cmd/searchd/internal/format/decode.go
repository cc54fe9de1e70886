package format

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	"golang.org/x/text/transform"
)

// headBytes is how much of a file's start decides its encoding.
const headBytes = 1 << 20

const byteOrderMark = "\ufeff"

var (
	errBinary = errors.New("it is binary, not text")
	errPDF    = errors.New("it is a PDF; give its name the extension .pdf")
)

// An Encoding is that of the texts that declare none. The zero value is for none.
type Encoding struct {
	name     string
	encoding encoding.Encoding
}

// UnmarshalText takes a name that browsers know, or that IANA lists.
func (e *Encoding) UnmarshalText(name []byte) error {
	*e = Encoding{name: string(name)}
	if e.encoding, _ = charset.Lookup(e.name); e.encoding == nil {
		e.encoding, _ = ianaindex.IANA.Encoding(e.name)
	}
	if e.encoding == nil && e.name != "" {
		return fmt.Errorf("no encoding is named %q; give one such as windows-1250, koi8-r, shift_jis, gbk or utf-16le", e.name)
	}
	return nil
}

func (e Encoding) String() string { return e.name }

// A decoder turns the bytes of one file into UTF-8.
type decoder struct {
	named  Encoding
	isHTML bool
	// guessed names the encoding that some of the text has been taken for, if any.
	guessed string
}

// open returns the text of a file, and refuses what is not text.
func (d *decoder) open(r io.Reader) (io.Reader, error) {
	head, err := io.ReadAll(io.LimitReader(r, headBytes))
	if err != nil {
		return nil, err
	}
	if bytes.HasPrefix(head, pdfMagic) {
		return nil, errPDF
	}
	text, start, err := peek(transform.NewReader(io.MultiReader(bytes.NewReader(head), r), d.choose(head)))
	if err == nil && isBinary(start) {
		err = errBinary
	}
	return text, err
}

// choose goes by a byte-order mark; then by the bytes being UTF-8, which they never are by chance,
// and often in spite of what is declared; then by a declaration; and then by the user's word.
func (d *decoder) choose(head []byte) transform.Transformer {
	if bytes.HasPrefix(head, []byte("\xff\xfe\x00\x00")) || bytes.HasPrefix(head, []byte("\x00\x00\xfe\xff")) {
		return utf32.UTF32(utf32.LittleEndian, utf32.ExpectBOM).NewDecoder()
	}
	if marked, name, certain := charset.DetermineEncoding(head[:min(len(head), len(byteOrderMark))], ""); certain && name != "utf-8" {
		return marked.NewDecoder()
	}
	if bytes.HasPrefix(head, []byte(byteOrderMark)) || isUTF8(head) {
		return strayBytes{d}
	}
	if stated := cmp.Or(d.declared(head), d.named.encoding); stated != nil {
		return stated.NewDecoder()
	}
	if order, ok := unmarkedUTF16(head); ok {
		d.guessed = "UTF-16"
		return unicode.UTF16(order, unicode.IgnoreBOM).NewDecoder()
	}
	return strayBytes{d}
}

// isUTF8 is false for UTF-16 and ISO-2022, whose bytes may be valid UTF-8, and for a long file of
// which only ASCII has been seen.
func isUTF8(head []byte) bool {
	if len(head) == headBytes {
		whole := truncate(string(head), headBytes-1)
		head = head[:len(strings.TrimRightFunc(whole, func(r rune) bool { return r < utf8.RuneSelf }))]
	}
	return len(head) > 0 && utf8.Valid(head) && !hasInnerNUL(head) && !bytes.Contains(head, []byte("\x1b$"))
}

var xmlDeclaration = regexp.MustCompile(`^\s*<\?xml\s[^>]*encoding\s*=\s*["']([^"']+)`)

// declared returns the legacy encoding that a page or an XML file states, or nil.
func (d *decoder) declared(head []byte) encoding.Encoding {
	// The library falls back to UTF-8 for a text that is that, and reads only 1,024 bytes.
	sample, contentType := []byte("é "), ""
	if match := xmlDeclaration.FindSubmatch(head[:min(len(head), sniffBytes)]); match != nil {
		contentType = "text/xml; charset=" + string(match[1])
	} else if d.isHTML {
		sample = append(sample, bytes.ToValidUTF8(metaCharset.Find(head), nil)...)
	}
	if stated, name, _ := charset.DetermineEncoding(sample, contentType); !strings.HasPrefix(name, "utf-") {
		return stated
	}
	return nil
}

var metaCharset = regexp.MustCompile(`<(?i:meta\s[^>]*charset\s*=)[^>]*>`)

// unmarkedUTF16 finds text of which most is ASCII with a zero beside each byte.
func unmarkedUTF16(head []byte) (_ unicode.Endianness, found bool) {
	var zeros [2]int
	head = head[:min(len(head), sniffBytes)]
	for i := 0; i+1 < len(head); i += 2 {
		if (head[i] == 0) != (head[i+1] == 0) {
			zeros[min(head[i], 1)]++
		}
	}
	return zeros[1] > zeros[0], len(head)%2 == 0 && 3*max(zeros[0], zeros[1]) > len(head)
}

// strayBytes passes UTF-8 on, and takes any other byte for Windows-1252. That serves a whole
// file in that encoding, and a log to which two programs have written.
type strayBytes struct{ *decoder }

func (strayBytes) Reset() {}

func (s strayBytes) Transform(dst, src []byte, atEOF bool) (written, taken int, err error) {
	for {
		n, _, err := encoding.UTF8Validator.Transform(dst[written:], src[taken:], atEOF)
		written, taken = written+n, taken+n
		if err != encoding.ErrInvalidUTF8 {
			return written, taken, err
		}
		if len(dst)-written < utf8.UTFMax {
			return written, taken, transform.ErrShortDst
		}
		s.guessed = "Windows-1252"
		written += utf8.EncodeRune(dst[written:], charmap.Windows1252.DecodeByte(src[taken]))
		taken++
	}
}

// guessNote is for a decoder that has guessed.
func (d *decoder) guessNote() string {
	return "it is not UTF-8 and declares no other encoding, so it was read as " + d.guessed +
		"; if its letters look wrong, name its own with --encoding, or ?encoding= in an upload"
}

// whole decodes a file that is one document.
func (d *decoder) whole(r io.Reader) (string, error) {
	r, err := d.open(r)
	if err != nil {
		return "", err
	}
	text, err := ReadAtMost(r, MaxDocument, errTooLarge)
	switch {
	case err != nil:
		return "", err
	case hasInnerNUL(text):
		return "", errBinary
	}
	return strings.TrimLeft(normalize(string(text)), byteOrderMark), nil
}

// Text decodes a small file of settings as documents are decoded.
func Text(raw []byte) (string, error) { return new(decoder).whole(bytes.NewReader(raw)) }
