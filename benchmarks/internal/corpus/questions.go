package corpus

import (
	"cmp"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Questions returns the first distinct ones of XQuAD's in English. They are read from
// $SEARCHD_BENCH_QUESTIONS, or else from ../shared beside repo.
func Questions(repo string, count int) (questions []string, err error) {
	file, err := os.Open(cmp.Or(os.Getenv("SEARCHD_BENCH_QUESTIONS"), filepath.Join(repo, "..", "shared", "data", "xquad-en", "queries.jsonl.gz")))
	if err != nil {
		return nil, fmt.Errorf("set SEARCHD_BENCH_QUESTIONS to XQuAD's English queries.jsonl.gz, in BEIR's layout: %w", err)
	}
	defer file.Close()
	lines, err := gzip.NewReader(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file.Name(), err)
	}
	for in := jsontext.NewDecoder(lines); len(questions) < count; {
		var q Query
		if err := json.UnmarshalDecode(in, &q); err != nil {
			return nil, fmt.Errorf("%s, after %d of %d questions: %w", file.Name(), len(questions), count, err)
		}
		if text := strings.TrimSpace(q.Text); !slices.Contains(questions, text) {
			questions = append(questions, text)
		}
	}
	return questions, nil
}
