package vectors

import (
	"errors"
	"strconv"
	"strings"

	"searchd/benchmarks/internal/corpus"
)

const (
	// textsRecipe must change whenever Texts would.
	textsRecipe   = "texts 1"
	wordsPerQuery = 6
)

// Texts are the words that go with a set's vectors. A paragraph's ID is its row in the set.
type Texts struct {
	Base []corpus.Paragraph `json:"base"`
	// QueryWords holds the first words of each query's paragraph.
	QueryWords []string `json:"asked"`
	// Writes holds each query's paragraph. The even ones are new, and the odd ones replace a row.
	Writes []corpus.Paragraph `json:"writes"`
}

// Texts returns the set's texts, which it also leaves in a file for LanceDB.
func (s *Set) Texts() (texts Texts, err error) {
	if err := s.step("texts.json", textsRecipe, s.writeTexts); err != nil {
		return texts, err
	}
	err = readJSON(s.Path("texts.json"), &texts)
	return texts, err
}

func (s *Set) writeTexts(path string) error {
	text, err := s.env.Corpus()
	if err != nil {
		return err
	}
	lines := make([]uint32, s.Count+s.Queries)
	if err := errors.Join(readRaw(s.Path("rows.u32"), lines[:s.Count]), readRaw(s.Path("query_rows.u32"), lines[s.Count:])); err != nil {
		return err
	}
	rows := make(map[string]int, len(lines))
	for row, line := range lines {
		rows[strconv.Itoa(int(line))] = row
	}
	all := make([]corpus.Paragraph, len(lines))
	for p, err := range corpus.Read(text.Path) {
		if err != nil {
			return err
		}
		if row, ok := rows[p.ID]; ok {
			p.ID = strconv.Itoa(row)
			all[row] = p
		}
	}
	texts := Texts{Base: all[:s.Count], Writes: all[s.Count:]}
	for q, p := range texts.Writes {
		words := strings.Fields(p.Text)
		texts.QueryWords = append(texts.QueryWords, strings.Join(words[:min(wordsPerQuery, len(words))], " "))
		if q%2 == 1 {
			texts.Writes[q].ID = strconv.Itoa(q * s.Count / s.Queries)
		}
	}
	return writeJSON(path, texts)
}
