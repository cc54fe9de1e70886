package main

import (
	"bytes"
	"encoding/hex"
	"io"
	"strings"

	gomessage "github.com/emersion/go-message"
)

const base64Alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"

// content undoes a part's transfer encoding. It returns more than limit bytes if there are more.
func (m *message) content(p part, limit int) []byte {
	encoding, _ := parseParameters(p.header.Get("Content-Transfer-Encoding"))
	// The library is not shown the charset, which decode handles more leniently.
	var header gomessage.Header
	header.Set("Content-Transfer-Encoding", encoding)
	entity, err := gomessage.New(header, m.file.open(p.body))
	if err != nil {
		m.note("the encoding %.40q of a part is unknown, so the part is read as it is", encoding)
	}
	size := p.body.size()
	if encoding == "base64" {
		size = size/4*3 + 3
	}
	data, err := readUpTo(entity.Body, min(size, int64(limit))+1)
	if err != nil {
		salvable := p.body.size() <= maxRewritten
		// What the library refuses of quoted-printable, such as a long line, loses nothing.
		if encoding == "base64" || !salvable {
			m.note("the %s of a part is damaged, so some of the part may be lost", encoding)
		}
		if salvable {
			data = salvage(m.file.bytes(p.body), encoding, strings.HasPrefix(p.mediaType, "text/"))
		}
	}
	if m.envelope != "" && encoding != "base64" {
		data = unquoteFrom(data)
	}
	return data
}

// readUpTo differs from io.ReadFull in telling a short input from one that ends too soon.
func readUpTo(r io.Reader, size int64) ([]byte, error) {
	data := make([]byte, size)
	for filled := 0; filled < len(data); {
		n, err := r.Read(data[filled:])
		if filled += n; err == io.EOF {
			return data[:filled], nil
		} else if err != nil {
			return data[:filled], err
		}
	}
	return data, nil
}

// unquoteFrom removes, in place, the ">" that a mailbox puts before ">>From " and "From ".
func unquoteFrom(data []byte) []byte {
	if !bytes.Contains(data, []byte(">"+envelopePrefix)) {
		return data
	}
	out := data[:0]
	for line := range bytes.Lines(data) {
		if line[0] == '>' && bytes.HasPrefix(bytes.TrimLeft(line, ">"), []byte(envelopePrefix)) {
			line = line[1:]
		}
		out = append(out, line...)
	}
	return out
}

// salvage decodes what the library refuses. Among the base64 of a text it keeps lines of prose,
// such as the footer that a mailing list adds.
func salvage(raw []byte, encoding string, isText bool) (out []byte) {
	var decoder base64Salvager
	for line := range bytes.Lines(raw) {
		trimmed := bytes.TrimRight(line, " \t\r\n")
		switch {
		case encoding != "base64" && bytes.HasSuffix(trimmed, []byte("=")):
			out = appendUnescaped(out, trimmed[:len(trimmed)-1], '=')
		case encoding != "base64":
			out = appendUnescaped(out, line, '=')
		case looksLikeBase64(bytes.TrimSpace(trimmed)):
			out = decoder.append(out, trimmed)
		case isText:
			out, decoder = append(append(out, '\n'), trimmed...), base64Salvager{}
		}
	}
	return out
}

// looksLikeBase64 allows a long line one stray character in twenty.
func looksLikeBase64(line []byte) bool {
	strays := 0
	for _, c := range line {
		if c != '=' && strings.IndexByte(base64Alphabet, c) < 0 {
			strays++
		}
	}
	return strays*20 <= len(line)
}

// A base64Salvager skips stray characters, needs no padding, and starts anew after any.
type base64Salvager struct{ bits, count uint }

func (s *base64Salvager) append(out, encoded []byte) []byte {
	for _, c := range encoded {
		if c == '=' {
			s.count = 0
		} else if value := strings.IndexByte(base64Alphabet, c); value >= 0 {
			s.bits, s.count = s.bits<<6|uint(value), s.count+6
		}
		if s.count >= 8 {
			s.count -= 8
			out = append(out, byte(s.bits>>s.count))
		}
	}
	return out
}

// appendUnescaped decodes each mark that two hexadecimal digits follow, and keeps any other.
func appendUnescaped(out, escaped []byte, mark byte) []byte {
	for i := 0; i < len(escaped); i++ {
		c := [1]byte{escaped[i]}
		if c[0] == mark && i+2 < len(escaped) {
			if _, err := hex.Decode(c[:], escaped[i+1:i+3]); err == nil {
				i += 2
			}
		}
		out = append(out, c[0])
	}
	return out
}
