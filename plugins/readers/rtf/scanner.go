package main

import "encoding/hex"

type tokenKind int

const (
	endOfFile tokenKind = iota
	groupStart
	groupEnd
	// A control is a word such as \par or a symbol such as \~.
	control
	// A literal is a run of bytes that stand for themselves.
	literal
	// An escaped token is one byte, written as \'hh, \\, \{ or \}.
	escaped
)

// maxNumber keeps a control's parameter from overflowing.
const maxNumber = 1 << 40

// A token's text is good until the next is scanned.
type token struct {
	kind tokenKind
	// text is a control's name, or the bytes.
	text      []byte
	number    int64
	hasNumber bool
}

// isOn reads the parameter of a switch such as \v or \v0.
func (t *token) isOn() bool { return !t.hasNumber || t.number != 0 }

// A scanner cuts RTF into tokens. It passes over line ends and the data of \bin.
type scanner struct {
	data []byte
	at   int
	token
	decoded [1]byte
}

var endsLiteral = [256]bool{'\\': true, '{': true, '}': true, '\r': true, '\n': true}

// scan moves to the next token.
func (s *scanner) scan() {
	data, at := s.data, s.at
	for at < len(data) && (data[at] == '\r' || data[at] == '\n') {
		at++
	}
	switch {
	case at == len(data):
		s.kind, s.at = endOfFile, at
	case data[at] == '{':
		s.kind, s.at = groupStart, at+1
	case data[at] == '}':
		s.kind, s.at = groupEnd, at+1
	case data[at] == '\\':
		s.scanControl(at + 1)
	default:
		end := at
		for end < len(data) && !endsLiteral[data[end]] {
			end++
		}
		s.kind, s.text, s.at = literal, data[at:end], end
	}
}

func (s *scanner) scanControl(start int) {
	data, end := s.data, start
	for end < len(data) && data[end]|0x20 >= 'a' && data[end]|0x20 <= 'z' {
		end++
	}
	s.kind, s.number, s.hasNumber = control, 0, false
	if end == start {
		s.scanSymbol(start)
		return
	}
	s.text, s.at = data[start:end], end
	s.scanNumber()
	if s.at < len(data) && data[s.at] == ' ' {
		s.at++
	}
	if string(s.text) == "bin" {
		s.at += int(min(max(s.number, 0), int64(len(data)-s.at)))
	}
}

func (s *scanner) scanSymbol(at int) {
	if at == len(s.data) {
		s.kind, s.at = endOfFile, at
		return
	}
	s.text, s.at = s.data[at:at+1], at+1
	switch s.data[at] {
	case '\\', '{', '}':
		s.kind = escaped
	case '\'':
		if n, _ := hex.Decode(s.decoded[:], s.data[s.at:min(s.at+2, len(s.data))]); n == 1 {
			s.kind, s.text, s.at = escaped, s.decoded[:], s.at+2
		}
	}
}

func (s *scanner) scanNumber() {
	data, at, sign := s.data, s.at, int64(1)
	if at < len(data) && data[at] == '-' {
		at, sign = at+1, -1
	}
	start, n := at, int64(0)
	for ; at < len(data) && data[at] >= '0' && data[at] <= '9'; at++ {
		n = min(n*10+int64(data[at]-'0'), maxNumber)
	}
	if at > start {
		s.number, s.hasNumber, s.at = sign*n, true, at
	}
}

// skipGroup moves to just before the brace that ends the current group.
func (s *scanner) skipGroup() {
	for depth := 0; ; {
		switch s.scan(); {
		case s.kind == endOfFile:
			return
		case s.kind == groupStart:
			depth++
		case s.kind == groupEnd && depth == 0:
			s.at--
			return
		case s.kind == groupEnd:
			depth--
		}
	}
}

// skipFallback passes over the characters that follow \u for programs without Unicode.
func (s *scanner) skipFallback(count int) {
	for ; count > 0; count-- {
		at := s.at
		for at < len(s.data) && (s.data[at] == '\r' || s.data[at] == '\n') {
			at++
		}
		if at < len(s.data) && !endsLiteral[s.data[at]] {
			s.at = at + 1
			continue
		}
		// A writer that leaves the fallback out must not cost the next letter or paragraph.
		if s.scan(); s.kind != escaped {
			s.at = at
			return
		}
	}
}
