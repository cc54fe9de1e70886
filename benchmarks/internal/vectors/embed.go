package vectors

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"

	"searchd/benchmarks/internal/corpus"
	"searchd/core"
	"searchd/host"
)

const (
	questions = 1000
	// An interrupted set-up keeps each whole block of this many vectors.
	embeddedAtOnce = 2000
	// Upserts replace rows this far apart. It is a prime, so that they reach every part of a set.
	replacementStep = 997
)

// Texts are what a model's set was embedded from. A paragraph's ID is its row in the set.
type Texts struct {
	Base      []corpus.Paragraph `json:"base"`
	Questions []string           `json:"questions"`
}

// Texts reads them from a file that LanceDB's peer reads too.
func (s *Set) Texts() (texts Texts, err error) {
	err = readJSON(s.Path("texts.json"), &texts)
	return texts, err
}

// Write returns the paragraph of the wth upsert. The even ones are new, and the odd ones replace a row.
func (t Texts) Write(w int) corpus.Paragraph {
	p := t.Base[w%len(t.Base)]
	p.ID = fmt.Sprint(len(t.Base) + w)
	if w%2 == 1 {
		p.ID = fmt.Sprint(w * replacementStep % len(t.Base))
	}
	return p
}

// chooseTexts takes a seeded sample of the paragraphs, of which no two have the same words.
func (s *Set) chooseTexts(count int) (texts Texts, err error) {
	whole, err := s.env.Corpus()
	if err != nil {
		return texts, err
	}
	var all []corpus.Paragraph
	for p, err := range corpus.Read(whole.Path) {
		if err != nil {
			return texts, err
		}
		all = append(all, p)
	}
	lines := map[string]int{}
	for _, line := range rand.New(rand.NewPCG(1, 1)).Perm(len(all)) {
		if len(lines) < count {
			lines[strings.Join(slices.Sorted(strings.FieldsSeq(strings.ToLower(all[line].Text))), " ")] = line
		}
	}
	for row, line := range slices.Sorted(maps.Values(lines)) {
		all[line].ID = fmt.Sprint(row)
		texts.Base = append(texts.Base, all[line])
	}
	texts.Questions, err = corpus.Questions(s.env.Repo, questions)
	return texts, err
}

// embed makes the set's vectors as searchd does by default, in int8.
func (s *Set) embed(model string, count int) (err error) {
	texts, err := s.chooseTexts(count)
	if err != nil {
		return err
	}
	declared := host.Plugin{Module: "builtin:bert", Options: map[string]string{"model": model}}
	plugins, err := host.New(host.Options{CacheDir: tool(s.env, "compiled"), Plugins: map[string]host.Plugin{"model": declared}})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, plugins.Close()) }()
	embedder, err := plugins.Embedder("model")
	if err != nil {
		return err
	}
	var paragraphs []string
	for _, p := range texts.Base {
		paragraphs = append(paragraphs, p.Text)
	}
	if err := s.embedInto("queries.f32", embedder, texts.Questions, true); err != nil {
		return err
	}
	return errors.Join(s.embedInto("base.f32", embedder, paragraphs, false), writeJSON(s.Path("texts.json"), texts))
}

func (s *Set) embedInto(name string, embedder core.Embedder, texts []string, queries bool) error {
	var all []byte
	for i, block := range slices.Collect(slices.Chunk(texts, embeddedAtOnce)) {
		saved := fmt.Sprintf("blocks/%d-%s", i, name)
		err := s.step(saved, "", func(path string) error {
			vectors, err := embedder.Embed(context.Background(), core.Texts{Items: block, Queries: queries, Precision: core.Int8})
			if err != nil {
				return err
			}
			raw, err := binary.Append(nil, binary.LittleEndian, []float32(slices.Concat(vectors...)))
			return errors.Join(err, os.WriteFile(path, raw, 0o644))
		})
		raw, readErr := os.ReadFile(s.Path(saved))
		if err := errors.Join(err, readErr); err != nil {
			return err
		}
		all = append(all, raw...)
	}
	return os.WriteFile(s.Path(name), all, 0o644)
}
