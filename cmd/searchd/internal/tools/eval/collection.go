package eval

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"searchd/cmd/searchd/internal/format"
)

// A Collection is a corpus with queries and their judgements.
type Collection struct {
	name string
	// corpus and qrels are paths.
	corpus, qrels string
	// documents holds the ids of the corpus.
	documents map[string]bool
	// queries holds the judged ones, in the order of their file.
	queries []query
}

type query struct {
	id, text string
	grades   grades
}

// grades gives the relevance of each judged document; above zero is relevant.
type grades map[string]int

// Open reads a folder in BEIR layout and checks all of it, so that a mistake
// shows before the indexing starts.
func Open(ctx context.Context, dir string) (*Collection, error) {
	corpus, corpusErr := find(dir, "corpus.jsonl")
	c, err := OpenQueries(ctx, dir)
	if err := errors.Join(corpusErr, err); err != nil {
		return nil, err
	}
	c.corpus = corpus
	if c.documents, err = readRecords(ctx, corpus, func(format.Document) {}); err != nil {
		return nil, fmt.Errorf("%s: %w", corpus, err)
	}
	for id := range c.judged() {
		if c.documents[id] {
			return c, nil
		}
	}
	return nil, fmt.Errorf("%s judges no document that %s has; its columns must be query-id, corpus-id and score", c.qrels, corpus)
}

// OpenQueries is Open for judgements of a scope's own sources. It reads no corpus,
// so the Collection cannot be indexed.
func OpenQueries(ctx context.Context, dir string) (*Collection, error) {
	queries, queriesErr := find(dir, "queries.jsonl")
	qrels, qrelsErr := find(dir, "qrels.tsv", "qrels/test.tsv")
	if err := errors.Join(queriesErr, qrelsErr); err != nil {
		return nil, err
	}
	judged, err := readJudgements(qrels)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", qrels, err)
	}
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	c := &Collection{name: filepath.Base(absolute), qrels: qrels}
	asked, err := readRecords(ctx, queries, func(doc format.Document) {
		if g, ok := judged[doc.ID]; ok {
			c.queries = append(c.queries, query{doc.ID, doc.Text, g})
		}
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", queries, err)
	}
	for id := range judged {
		if !asked[id] {
			return nil, fmt.Errorf("%s judges the query %q, which %s does not have", qrels, id, queries)
		}
	}
	return c, nil
}

// judged returns the ids of the documents that have a grade for some query.
func (c *Collection) judged() map[string]bool {
	ids := map[string]bool{}
	for _, q := range c.queries {
		for id := range q.grades {
			ids[id] = true
		}
	}
	return ids
}

func find(dir string, names ...string) (string, error) {
	for _, name := range names {
		for _, suffix := range []string{"", ".gz"} {
			path := filepath.Join(dir, filepath.FromSlash(name)+suffix)
			if _, err := os.Stat(path); err == nil {
				return path, nil
			}
		}
	}
	return "", fmt.Errorf("%s has no %s, plain or gzipped", dir, strings.Join(names, " or "))
}

// readRecords returns the ids of the records that it visits.
func readRecords(ctx context.Context, path string, visit func(format.Document)) (map[string]bool, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	ids := map[string]bool{}
	for doc, err := range format.Of(path).OnlyRecords().Read(ctx, file) {
		if err != nil {
			return nil, err
		}
		if ids[doc.ID] {
			return nil, fmt.Errorf("line %d: an earlier record has the same id, %q", doc.Line, doc.ID)
		}
		ids[doc.ID] = true
		visit(doc)
	}
	return ids, nil
}

// readJudgements takes BEIR's three columns, with or without a header, and
// TREC's four.
func readJudgements(path string) (map[string]grades, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	judged, first := map[string]grades{}, true
	for line, err := range format.Lines(file) {
		if err != nil {
			return nil, err
		}
		cells := strings.Split(line.Text, "\t")
		if len(cells) < 3 {
			cells = strings.Fields(line.Text)
		}
		for i, cell := range cells {
			cells[i] = strings.Trim(cell, `" `)
		}
		if len(cells) == 4 && (cells[1] == "0" || cells[1] == "Q0" || first) {
			cells = []string{cells[0], cells[2], cells[3]}
		}
		if len(cells) != 3 {
			return nil, fmt.Errorf("line %d: want query-id, corpus-id and score, with tabs between them", line.Number)
		}
		grade, err := strconv.Atoi(strings.TrimSuffix(cells[2], ".0"))
		header := first && !strings.ContainsAny(cells[2], "0123456789")
		first = false
		if header {
			continue
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: the score %q is not a whole number", line.Number, cells[2])
		}
		if judged[cells[0]] == nil {
			judged[cells[0]] = grades{}
		}
		judged[cells[0]][cells[1]] = grade
	}
	if len(judged) == 0 {
		return nil, errors.New("it has no judgements")
	}
	return judged, nil
}
