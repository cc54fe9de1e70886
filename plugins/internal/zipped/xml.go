package zipped

import (
	"bufio"
	"bytes"
	"encoding/xml"
	"io"
	"iter"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
)

const (
	// maxDepth bounds the nesting of elements, and so a reader's recursion.
	maxDepth = 256
	// maxToken bounds a tag or a run of text together with the tags that are open around it.
	// The decoder holds those whole, and attributes in many times their length.
	maxToken = 4 << 20
	// bufferSize is how much is unpacked at a time.
	bufferSize = 32 << 10
)

// A Node is an element, or a run of text, of a part that is being read. A part is read once, from
// start to end: a node's content is there until the loop that gave the node goes on.
type Node struct {
	// Name has no prefix, so that strict and transitional Office XML read alike. It is empty for text.
	Name string
	// Data is the run of text.
	Data string

	attributes []xml.Attr
	parser     *parser
	// depth is 1 for the root.
	depth int
}

// Walk gives visit the root of a part, which must be there.
func (a *Archive) Walk(name string, visit func(root Node)) { a.walk(name, maxPart, visit) }

// Stream is Walk for a part that may be far larger, since visit bounds what it keeps.
func (a *Archive) Stream(name string, visit func(root Node)) { a.walk(name, maxStreamedPart, visit) }

func (a *Archive) walk(name string, limit uint64, visit func(Node)) {
	r := a.open(name, limit)
	if r == nil {
		return
	}
	defer r.Close()
	p := newParser(a, r)
	for root := range (Node{parser: p}).Children() {
		visit(root)
		break
	}
	// The checksum is tested at a part's end. A visit that stopped early does not pay for that.
	if len(p.open) == 0 && a.err == nil {
		if _, err := io.Copy(io.Discard, r); err != nil || p.meter.failed {
			a.Damaged()
		}
	}
}

// Attr returns the value of the first attribute of that name, whatever its prefix.
func (n Node) Attr(name string) string {
	for i := range n.attributes {
		if a := &n.attributes[i]; a.Name.Local == name && a.Name.Space != "xmlns" {
			return a.Value
		}
	}
	return ""
}

// PrefixedAttr is Attr for an element that has both id and r:id.
func (n Node) PrefixedAttr(name string) string {
	for _, a := range n.attributes {
		if a.Name.Local == name && a.Name.Space != "" {
			return a.Value
		}
	}
	return ""
}

// Flag reports whether a boolean attribute is set.
func (n Node) Flag(name string) bool {
	value := n.Attr(name)
	return value == "1" || value == "true"
}

// Int returns an attribute that counts something, or otherwise if it is absent or no count.
func (n Node) Int(name string, otherwise int) int {
	if value := n.Attr(name); value != "" {
		if count, err := strconv.ParseUint(value, 10, 31); err == nil {
			return int(count)
		}
	}
	return otherwise
}

// Content gives the elements and the text directly within n.
func (n Node) Content() iter.Seq[Node] {
	return func(yield func(Node) bool) { n.within(true, true, yield) }
}

// Children gives the elements directly within n.
func (n Node) Children() iter.Seq[Node] {
	return func(yield func(Node) bool) { n.within(true, false, yield) }
}

// Descendants gives the elements within n at any depth, except in what the loop's body reads or skips.
func (n Node) Descendants() iter.Seq[Node] {
	return func(yield func(Node) bool) { n.within(false, false, yield) }
}

// IsOpen reports whether some of the content of n has not been read.
func (n Node) IsOpen() bool { return len(n.parser.open) >= n.depth }

// Skip passes over the content of n.
func (n Node) Skip() { n.within(true, false, func(Node) bool { return true }) }

// Text returns all the text within n.
func (n Node) Text() string {
	var text strings.Builder
	n.within(false, true, func(inner Node) bool {
		if text.WriteString(inner.Data); text.Len() > maxToken {
			n.parser.tokenTooLong()
		}
		return true
	})
	return text.String()
}

func (n Node) within(direct, withText bool, yield func(Node) bool) {
	for p := n.parser; n.IsOpen() && p.archive.err == nil; {
		wanted := !direct || len(p.open) == n.depth
		switch token := p.next().(type) {
		case xml.StartElement:
			if wanted && !yield(Node{Name: token.Name.Local, attributes: token.Attr, parser: p, depth: len(p.open)}) {
				return
			}
		case xml.CharData:
			if wanted && withText && !yield(Node{Data: string(token)}) {
				return
			}
		}
	}
}

// SkipUnparsed is a Skip many times faster, which only looks for the end tag and so checks nothing.
// It is for a first look at a part that will be read again.
func (n Node) SkipUnparsed() {
	p := n.parser
	if len(p.open) <= n.depth {
		// With nothing open within n, the decoder may already have begun to read its end tag.
		n.Skip()
		return
	}
	name := p.open[n.depth-1].name
	tag := strings.TrimPrefix(name.Space+":"+name.Local, ":")
	if !p.findEnd([]byte(tag)) {
		p.archive.Damaged()
	}
	p.open = p.open[:n.depth-1]
	p.startDecoder()
}

// A parser reads the tokens of one part.
type parser struct {
	archive *Archive
	meter   *meter
	buffer  *bufio.Reader
	decoder *xml.Decoder
	open    []openTag
}

type openTag struct {
	name xml.Name
	// size counts its bytes and those of the tags around it.
	size int64
}

// A meter ends its input after some bytes.
type meter struct {
	io.Reader
	left   int64
	failed bool
}

func (m *meter) Read(p []byte) (int, error) {
	if m.left <= 0 {
		return 0, io.ErrShortBuffer
	}
	n, err := m.Reader.Read(p)
	m.left -= int64(n)
	m.failed = m.failed || err != nil && err != io.EOF
	return n, err
}

func newParser(a *Archive, r io.Reader) *parser {
	p := &parser{archive: a, meter: &meter{Reader: r, left: maxToken}}
	p.buffer = bufio.NewReaderSize(p.meter, bufferSize)
	if mark, _ := p.buffer.Peek(2); string(mark) == "\xff\xfe" || string(mark) == "\xfe\xff" {
		p.buffer = bufio.NewReader(unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewDecoder().Reader(p.buffer))
	}
	p.startDecoder()
	return p
}

func (p *parser) startDecoder() {
	p.decoder = xml.NewDecoder(p.buffer)
	// Files that were written by hand have bare ampersands and HTML's entities.
	p.decoder.Strict, p.decoder.Entity = false, xml.HTMLEntity
	p.decoder.CharsetReader = func(label string, r io.Reader) (io.Reader, error) {
		if p.archive.Charset == nil || len(p.open) > 0 || strings.HasPrefix(strings.ToLower(label), "utf") {
			// The decoder refuses what then turns out not to be UTF-8.
			return r, nil
		}
		return p.archive.Charset(label, r)
	}
}

// next returns nil if it fails the archive. It pairs the tags itself, since xml.Decoder.Token
// would also resolve every prefix.
func (p *parser) next() xml.Token {
	depth, start := len(p.open), p.decoder.InputOffset()
	var held int64
	if depth > 0 {
		held = p.open[depth-1].size
	}
	p.meter.left = maxToken - held + bufferSize
	token, err := p.decoder.RawToken()
	size := held + p.decoder.InputOffset() - start
	if size > maxToken || p.meter.left <= 0 {
		p.tokenTooLong()
	} else if err != nil {
		p.archive.Damaged()
	}
	switch token := token.(type) {
	case xml.StartElement:
		if p.open = append(p.open, openTag{token.Name, size}); depth == maxDepth {
			p.archive.OverLimit("its XML nests over %d deep", maxDepth)
		}
	case xml.EndElement:
		if depth == 0 || p.open[depth-1].name != token.Name {
			p.archive.Damaged()
		} else {
			p.open = p.open[:depth-1]
		}
	}
	if p.archive.err != nil {
		return nil
	}
	return token
}

func (p *parser) tokenTooLong() {
	p.archive.OverLimit("it has an XML tag or a run of text of over %d MiB", maxToken>>20)
}

// findEnd reads past the end tag of the open element with that name.
func (p *parser) findEnd(name []byte) bool {
	for open := 1; open > 0; {
		p.meter.left = maxToken
		if _, err := p.buffer.ReadSlice('<'); err == bufio.ErrBufferFull {
			continue
		} else if err != nil {
			return false
		}
		ahead, _ := p.buffer.Peek(len(name) + 2)
		ahead, isEnd := bytes.CutPrefix(ahead, []byte("/"))
		if rest, ok := bytes.CutPrefix(ahead, name); !ok || len(rest) == 0 || rest[0] > ' ' && rest[0] != '>' {
			continue
		}
		tag, err := p.buffer.ReadSlice('>')
		switch {
		case err != nil:
			return false
		case isEnd:
			open--
		case !bytes.HasSuffix(tag, []byte("/>")):
			open++
		}
	}
	return true
}
