package tune

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"slices"

	"searchd/cmd/searchd/internal/format"
	"searchd/cmd/searchd/internal/ops"
	"searchd/core"
	"searchd/internal/limits"
)

// maxQueries is the size of a sample of queries.
const maxQueries = 300

// A Query is text, or a stored vector and the section that it came from.
type Query struct {
	text            string
	vector          core.Vector
	source, section string
}

// seeded makes two runs on one scope use the same queries.
func seeded() *rand.Rand { return rand.New(rand.NewPCG(1, 1)) }

// ReadQueries draws from a file that has a query a line, as text or JSON Lines.
// They come in random order, so that the first few are a fair sample too.
func ReadQueries(ctx context.Context, path string) ([]Query, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	var queries []Query
	random, seen := seeded(), 0
	err = eachLine(ctx, f, format.Of(path), func(line int, text string) error {
		if len(text) > limits.Query {
			return fmt.Errorf("line %d has %d bytes, and a query may have %d; put one query on each line", line, len(text), limits.Query)
		}
		seen++
		if seen <= maxQueries {
			queries = append(queries, Query{text: text})
		} else if i := random.IntN(seen); i < maxQueries {
			queries[i].text = text
		}
		return nil
	})
	if err == nil && seen == 0 {
		err = errors.New("it has no queries; put one on each line")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot use %s: %w", path, err)
	}
	shuffle(queries)
	return queries, nil
}

func eachLine(ctx context.Context, r io.Reader, f format.Format, use func(line int, text string) error) error {
	if f.Records {
		for record, err := range f.OnlyRecords().Read(ctx, r) {
			if err == nil {
				err = use(record.Line, record.Text)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	for line, err := range format.Lines(r) {
		if err == nil {
			err = use(line.Number, line.Text)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func shuffle(queries []Query) {
	seeded().Shuffle(len(queries), func(i, j int) { queries[i], queries[j] = queries[j], queries[i] })
}

// SampleQueries draws stored vectors evenly from a scope that has this many chunks, and
// gives them in random order.
func SampleQueries(ctx context.Context, s ops.Service, scope string, chunks int) ([]Query, error) {
	// One chunk from each of equal stretches of the scope, counted from its first.
	picks, random := make([]int, min(chunks, maxQueries)), seeded()
	for i := range picks {
		from, to := i*chunks/len(picks), (i+1)*chunks/len(picks)
		picks[i] = from + random.IntN(to-from)
	}
	var queries []Query
	for first, after := 0, new(""); after != nil && len(picks) > 0; {
		page, err := ops.Sources.Call(ctx, s, scope, core.SourcesQuery{After: *after})
		if err != nil {
			return nil, err
		}
		for _, info := range page.Sources {
			if n, _ := slices.BinarySearch(picks, first+info.Chunks); n > 0 {
				source, err := ops.Source.Call(ctx, s, scope, core.SourceQuery{ID: info.Source})
				// The scope may be written to meanwhile.
				if err != nil && !errors.Is(err, core.ErrNotFound) {
					return nil, err
				}
				queries, picks = appendPicked(queries, source, first, picks[:n]), picks[n:]
			}
			first += info.Chunks
		}
		after = page.Next
	}
	shuffle(queries)
	return queries, nil
}

// appendPicked numbers the source's chunks from first.
func appendPicked(queries []Query, source core.Upsert, first int, picks []int) []Query {
	for _, section := range source.Sections {
		for _, chunk := range section.Chunks {
			_, picked := slices.BinarySearch(picks, first)
			if picked && slices.ContainsFunc(chunk.Vector, func(v float32) bool { return v != 0 }) {
				queries = append(queries, Query{vector: slices.Clone(chunk.Vector), source: source.Source, section: section.ID})
			}
			first++
		}
	}
	return queries
}
