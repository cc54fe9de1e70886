// Package transformer runs an encoder model for the built-in embedder and reranker. It reads
// the model's own files, as sentence-transformers saves them, and drives the host's kernels.
//
// A model is a stack of layers that gives a row for each token, a pooling of those rows into
// one, and a head of small steps. What always holds:
//
//  1. A model that would not give its makers' numbers is refused, before its weights are fetched.
//  2. Nothing is padded, and a sequence's result does not depend on the rest of its batch.
package transformer

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"searchd/plugins/internal/tokeniser"
	"searchd/plugins/sdk"
)

// A Model serves one goroutine.
type Model struct {
	Tokeniser *tokeniser.Tokeniser
	// Window is the most tokens of a sequence, with its markers.
	Window int
	// Precision is the option of that name.
	Precision string

	config
	modules
	layers layers

	// waiting has the sequences that are yet to be encoded.
	waiting sequences
	work    workspace
	pooled  []float32
}

// layers is the stack of one family of models.
type layers interface {
	// encode returns a row for each token, or with firstOnly for the first of each sequence.
	encode(w *workspace, s *sequences, firstOnly bool) []float32
}

// Open reads a model's small files, and the options that every transformer takes.
func Open(c sdk.Call) (m *Model, err error) {
	m = &Model{Precision: sdk.Int8}
	if precision, set := c.Option("precision"); set {
		if m.Precision = precision; precision != sdk.Int8 && precision != sdk.Float32 {
			return nil, errors.New(`the option precision must be "int8" or "float32"`)
		}
	}
	if err := m.readConfig(); err != nil {
		return nil, err
	}
	if m.Window, err = m.readWindow(); err != nil {
		return nil, err
	}
	if m.Window, err = Limit(c, "window", m.Window); err != nil {
		return nil, err
	}
	m.Tokeniser, err = m.readTokeniser()
	return m, err
}

// Limit returns an option that may lower a number of the model's.
func Limit(c sdk.Call, option string, most int) (int, error) {
	text, set := c.Option(option)
	if !set {
		return most, nil
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 || n > most {
		return 0, fmt.Errorf("the option %s must be a number from 1 to %d, which is the model's own", option, most)
	}
	return n, nil
}

// Width is the length of a result.
func (m *Model) Width() int {
	if len(m.head) > 0 {
		return m.head[len(m.head)-1].out
	}
	return m.width
}

// IsCrossEncoder reports whether the model scores or classifies, and so makes no vectors.
func (m *Model) IsCrossEncoder() bool { return m.classifies || m.Width() == 1 }

// Pooling is "cls" or "mean".
func (m *Model) Pooling() string {
	if m.poolFirst {
		return "cls"
	}
	return "mean"
}

// Cased returns a text in the case that the model expects.
func (m *Model) Cased(text string) string {
	if m.lowercase {
		return strings.ToLower(text)
	}
	return text
}

// LoadWeights must precede the first Batch.
func (m *Model) LoadWeights() error {
	l := loader{file: m.path("model.safetensors")}
	if !l.findPrefix(m.family) {
		return sdk.Unavailable("it has no " + l.file + " with the weights of its encoder; save the model as one safetensors file")
	}
	m.layers = m.family.load(&l, &m.config, m.Tokeniser.Size())
	for i := range m.head {
		m.head[i].load(&l)
	}
	return l.err
}
