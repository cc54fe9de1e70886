package segment_test

import (
	"bytes"
	"errors"
	"testing"

	"searchd/core/internal/analysis"
	"searchd/core/internal/filter"
	"searchd/core/internal/lexical"
	"searchd/core/internal/query"
	"searchd/core/internal/segment"
)

// FuzzSearchAndMerge damages a segment in two places and recomputes its checksums.
func FuzzSearchAndMerge(f *testing.F) {
	whole, _, params := segment.Sample(f)
	exercise := exerciser(f)
	for at := 0; at < len(whole); at += 97 {
		f.Add(uint16(at), []byte{byte(at)}, uint16(len(whole)-at%100), byte(0))
	}
	f.Fuzz(func(t *testing.T, at uint16, patch []byte, also uint16, flip byte) {
		data := bytes.Clone(whole)
		copy(data[int(at)%len(data):], patch)
		data[int(also)%len(data)] ^= flip
		segment.Reseal(data)
		s, err := segment.FromBytes(data)
		if err != nil || max(s.Counts().Sources, s.Counts().Chunks) > 1<<12 || s.Dimensions() != params.Dimensions {
			return // The root's counts and space are compared with the segment's.
		}
		exercise(t, s)
	})
}

// A read can run between a change to the file and the Inspect that notices it.
func TestBytesThatChangeAfterTheirVerificationCauseNoPanic(t *testing.T) {
	whole, _, _ := segment.Sample(t)
	exercise, step := exerciser(t), 3
	if testing.Short() {
		step = 41
	}
	for at := 0; at < len(whole); at += step {
		data := bytes.Clone(whole)
		s, err := segment.FromBytes(data)
		if err != nil {
			t.Fatal(err)
		}
		exercise(t, s)
		data[at] ^= 0xff
		exercise(t, s)
	}
}

// exerciser returns a function that searches and merges a damaged copy of the Sample.
func exerciser(t testing.TB) func(*testing.T, *segment.Segment) {
	_, text, params := segment.Sample(t)
	analyser, err := analysis.New("english")
	if err != nil {
		t.Fatal(err)
	}
	return func(t *testing.T, s *segment.Segment) {
		check := func(err error) {
			if err != nil && !errors.Is(err, segment.ErrCorrupt) {
				t.Fatal(err)
			}
		}
		views := []*segment.View{segment.NewView(s, nil)}
		check(segment.Guard(func() error {
			views = append(views, views[0].Without([]uint32{1}))
			return nil
		}))
		for _, only := range []filter.Filter{{}, {After: new("1"), Where: filter.Any(filter.Exists("kind"), filter.Not(filter.Prefix(filter.At, "2")), filter.Exists(filter.Source))}} {
			for _, q := range []string{text, `"` + text + `"`} {
				check(search(t, &query.Index{Views: views, Analyser: analyser}, &query.Request{
					Params: lexical.Params{Weights: params.Weights, K1: 1.2, B: params.B},
					Text:   q, Lexical: true, Vector: []float32{1, 2}, Filter: only, Count: true, Facets: []string{"kind"}, Depth: 3,
					Read: query.Reads{Stored: true, Text: true, Fields: true, Highlights: true},
				}))
			}
		}
		check(segment.Merge(t.Context(), new(bytes.Buffer), views[len(views)-1:], params))
	}
}

// search runs every step of a search that reads a segment.
func search(t *testing.T, index *query.Index, request *query.Request) error {
	searcher, err := query.Open(t.Context(), query.NewProcessor(), request, index)
	if err != nil {
		return err
	}
	defer searcher.Close()
	var ranking query.Ranking
	if err := searcher.Rank(&ranking); err != nil {
		return err
	}
	if _, _, err := ranking.Facets[0].Commonest(nil, 3); err != nil {
		return err
	}
	var hits []*query.Candidate
	for _, leg := range ranking.Legs {
		for i := range leg {
			hits = append(hits, &leg[i])
		}
	}
	if err := searcher.ReadIDs(hits); err != nil {
		return err
	}
	return searcher.Fetch(hits)
}
