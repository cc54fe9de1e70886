package tokeniser

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/clipperhouse/uax29/v2/graphemes"
)

// A charsMap is SentencePiece's normaliser, mostly NFKC, as a model was trained with it:
//
//	size uint32 | size bytes of a double-array trie | replacements, each ended by a zero
//
// A unit of the trie is a uint32. Its low byte is the label that leads to it, bit 8 says
// that a key ends there, and the bits from 10 give the offset to its children, times 256 if
// bit 9 is set. The unit at the offset itself has the key's value in its low 31 bits.
type charsMap struct {
	units        []uint32
	replacements string
	// kept marks the ASCII characters that are left as they are.
	kept [256]bool
}

func newCharsMap(encoded string) (*charsMap, error) {
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil || len(data) < 8 || binary.LittleEndian.Uint32(data) < 4 || int64(binary.LittleEndian.Uint32(data)) > int64(len(data)-4) {
		return nil, errors.New("its precompiled_charsmap is damaged")
	}
	size := int(binary.LittleEndian.Uint32(data))
	m := &charsMap{units: make([]uint32, size/4), replacements: string(data[4+size:])}
	for i := range m.units {
		m.units[i] = binary.LittleEndian.Uint32(data[4+4*i:])
	}
	for c := ' '; c <= '~'; c++ {
		_, replaced := m.find(string(c))
		m.kept[c] = !replaced
	}
	return m, nil
}

// shortGrapheme is the most bytes of a grapheme that is replaced as a whole.
const shortGrapheme = 5

// normalise copies runs of ASCII, within which each character is a grapheme.
func (m *charsMap) normalise(text string) string {
	var out strings.Builder
	out.Grow(len(text))
	for text != "" {
		plain := 0
		for plain < len(text) && m.kept[text[plain]] && (plain+1 == len(text) || m.kept[text[plain+1]]) {
			plain++
		}
		end := min(plain+1, len(text))
		for end < len(text) && (!m.kept[text[end-1]] || !m.kept[text[end]]) {
			end++
		}
		out.WriteString(text[:plain])
		m.replace(&out, text[plain:end])
		text = text[end:]
	}
	return out.String()
}

// replace is the reference's way, not SentencePiece's own: it goes by graphemes, and replaces
// all of a short one as soon as its start matches.
func (m *charsMap) replace(out *strings.Builder, text string) {
	for all := graphemes.FromString(text); all.Next(); {
		for rest := all.Value(); rest != ""; {
			size := len(rest)
			if len(all.Value()) > shortGrapheme || size < len(all.Value()) {
				_, size = utf8.DecodeRuneInString(rest)
			}
			replacement, ok := m.find(rest[:size])
			if !ok {
				_, size = utf8.DecodeRuneInString(rest)
				replacement = rest[:size]
			}
			out.WriteString(replacement)
			rest = rest[size:]
		}
	}
}

// find returns the replacement for the shortest key that starts text.
func (m *charsMap) find(text string) (replacement string, ok bool) {
	offset := func(unit uint32) uint32 { return unit >> 10 << (unit >> 6 & 8) }
	at, size := offset(m.units[0]), uint32(len(m.units))
	for i := 0; i < len(text) && text[i] != 0; i++ {
		at ^= uint32(text[i])
		if at >= size || m.units[at]&(1<<31|0xff) != uint32(text[i]) {
			break
		}
		unit := m.units[at]
		at ^= offset(unit)
		if unit&(1<<8) != 0 && at < size {
			replacement, _, _ = strings.Cut(m.replacements[min(int(m.units[at]&^(1<<31)), len(m.replacements)):], "\x00")
			return replacement, true
		}
	}
	return "", false
}
