// Package synthetic makes the request bodies of large scopes, with the corpus's text and vectors
// that no model made. A source follows from its number and edition, so none is kept in memory.
package synthetic

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"

	"searchd/benchmarks/internal/corpus"
)

const (
	// Recipe must change whenever the same corpus and Shape would give other sources.
	Recipe = "synthetic 1"
	// ChunksPerSource is also the number of a source's sections, so that a hit names a chunk.
	ChunksPerSource = 4
	// PlantedWord is in the source that Set.Planted names, and in no other.
	PlantedWord = "quokkazephyr"
)

// A Shape is the size of a scope.
type Shape struct {
	Chunks, Dimensions int
	// TextBytes is the length that paragraphs are cut to, and shorter ones are left out, since
	// they would make the scope smaller than its shape says. Zero takes all of them whole.
	TextBytes int
}

// Sources returns the number of sources, which are numbered from 0.
func (s Shape) Sources() int { return max(1, s.Chunks/ChunksPerSource) }

// A Set makes the sources and queries of one Shape. It is safe for concurrent use.
type Set struct {
	Shape
	texts   []string
	vectors *mixture
	space   string
}

// New reads as much of the corpus at path as the shape has chunks for.
func New(path string, shape Shape) (*Set, error) {
	s := &Set{Shape: shape, vectors: newMixture(shape.Dimensions)}
	s.space = fmt.Sprintf(`"space":{"model":"synthetic","dimensions":%d}`, shape.Dimensions)
	for p, err := range corpus.Read(path) {
		if err != nil {
			return nil, err
		}
		if len(p.Text) < shape.TextBytes {
			continue
		}
		if shape.TextBytes > 0 {
			p.Text = cut(p.Text, shape.TextBytes)
		}
		s.texts = append(s.texts, p.Text)
		if len(s.texts) == shape.Chunks {
			break
		}
	}
	return s, nil
}

// cut ends a text at the first space from length on, since half a word would be a new term.
func cut(text string, length int) string {
	if len(text) <= length {
		return text
	}
	rest, _, _ := strings.Cut(text[length:], " ")
	return text[:length] + rest
}

// Planted returns the number of the source that holds PlantedWord.
func (s *Set) Planted() int { return s.Sources() / 2 }

func (s *Set) text(source, edition, chunk int) string {
	const editionStride = 7919
	text := s.texts[(source*ChunksPerSource+chunk+edition*editionStride)%len(s.texts)]
	if source == s.Planted() && chunk == 0 {
		return text + " " + PlantedWord
	}
	return text
}

// Bytes returns the size of a source's text and vectors.
func (s *Set) Bytes(source, edition int) (total int) {
	for chunk := range ChunksPerSource {
		total += len(s.text(source, edition, chunk)) + 4*s.Dimensions
	}
	return total
}

// AppendUpsert appends the body of an upsert. Each edition has other text and vectors.
func (s *Set) AppendUpsert(body []byte, source, edition int) []byte {
	body = fmt.Appendf(body, `{"source":"%d",%s,"sections":[`, source, s.space)
	for chunk := range ChunksPerSource {
		// Chunks with equal hashes may share a vector, and the default hash is that of a text that repeats.
		var name [32]byte
		hash := sha256.Sum256(fmt.Appendf(name[:0], "%d %d %d", source, edition, chunk))
		if chunk > 0 {
			body = append(body, ',')
		}
		body = strconv.AppendInt(append(body, `{"id":"`...), int64(chunk), 10)
		// The text was decoded from JSON, so it is valid UTF-8 and quoting cannot fail.
		body, _ = jsontext.AppendQuote(append(body, `","chunks":[{"text":`...), s.text(source, edition, chunk))
		body = hex.AppendEncode(append(body, `,"hash":"`...), hash[:])
		body = s.vectors.appendVector(append(body, `","vector":"`...), hash)
		body = append(body, `"}]}`...)
	}
	return append(body, "]}"...)
}

// AppendBatch appends the body of a batch with edition 0 of the sources in [from, to).
func (s *Set) AppendBatch(body []byte, from, to int) []byte {
	body = append(body, `{"ops":[`...)
	for source := from; source < to; source++ {
		if source > from {
			body = append(body, ',')
		}
		body = append(s.AppendUpsert(append(body, `{"upsert":`...), source, 0), '}')
	}
	return append(body, "]}"...)
}

// Delete returns the body of a delete.
func Delete(source int) []byte { return fmt.Appendf(nil, `{"source":"%d"}`, source) }

// Searches returns the bodies of the first count queries in a mode. Each option is a further
// member of the body, such as `"exact":true`.
func (s *Set) Searches(count int, mode string, options ...string) (bodies [][]byte) {
	random := rand.New(rand.NewPCG(2, 3))
	for query := range count {
		body := fmt.Appendf(nil, `{"mode":"%s"`, mode)
		for _, option := range options {
			body = fmt.Appendf(body, ",%s", option)
		}
		if mode != "semantic" {
			body = fmt.Appendf(body, `,"q":"%s"`, s.words(random))
		}
		if mode != "lexical" {
			body = fmt.Appendf(body, `,%s,"vector":"`, s.space)
			body = append(s.vectors.appendVector(body, sha256.Sum256(fmt.Append(nil, "query ", query))), '"')
		}
		bodies = append(bodies, append(body, '}'))
	}
	return bodies
}

// words returns 3 to 6 words in a row of some chunk. They are only letters, and need no escaping.
func (s *Set) words(random *rand.Rand) string {
	for {
		count := 3 + random.IntN(4)
		words := strings.FieldsFunc(s.texts[random.IntN(len(s.texts))], func(r rune) bool { return !unicode.IsLetter(r) })
		if len(words) >= count {
			return strings.Join(words[random.IntN(len(words)-count+1):][:count], " ")
		}
	}
}
