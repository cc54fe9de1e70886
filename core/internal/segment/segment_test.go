package segment

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/RoaringBitmap/roaring/v2"

	"searchd/core/internal/analysis"
	"searchd/core/internal/postings"
	"searchd/core/internal/testtext"
	"searchd/internal/kernel"
)

var english = must(analysis.New("english"))

func params(dimensions int) Params {
	return Params{Dimensions: dimensions, Weights: [postings.Fields]float64{4, 3, 2, 1}, B: 0.75}
}

func randomSources(r *rand.Rand, prefix string, n, dimensions int) []*Source {
	maybe := func(s string) string { return s[:len(s)*r.IntN(2)] }
	var sources []*Source
	for _, i := range r.Perm(n) {
		s := &Source{
			ID: fmt.Sprint(prefix, i), Revision: fmt.Sprint("r", r.Int()), Version: r.Uint64N(5),
			Title: maybe(testtext.Mixed(r, 3)), At: maybe(fmt.Sprint(2000 + r.IntN(9))), Chunker: maybe("plain"),
		}
		if r.IntN(2) == 0 {
			s.Fields = map[string]any{"n": r.Int64N(5), "x": r.Float64(), "tags": []any{"a", r.IntN(2) == 0}, "none": []any{}}
		}
		for j := range r.IntN(4) {
			section := Section{ID: fmt.Sprint("s", j), Heading: maybe(testtext.Mixed(r, 2)), At: maybe("2020")}
			if r.IntN(2) == 0 {
				section.Context, section.Location = []string{"outer words", testtext.Mixed(r, 2)}, []byte(`{"page": 2}`)
			}
			for range r.IntN(3) {
				chunk := Chunk{Text: testtext.Mixed(r, r.IntN(1<<r.IntN(9))) + fmt.Sprint(" internationalisation", r.IntN(200))}
				if dimensions > 0 {
					chunk.Hash, chunk.Vector = Hash{1, byte(r.IntN(256))}, make([]float32, dimensions)
					chunk.Vector[r.IntN(dimensions)] = 1
				}
				section.Chunks = append(section.Chunks, chunk)
			}
			s.Sections = append(s.Sections, section)
		}
		sources = append(sources, s)
	}
	return sources
}

func encode(t testing.TB, sources []*Source, dimensions int) []byte {
	t.Helper()
	var out bytes.Buffer
	half := len(sources) / 2
	if err := Write(&out, append(Analyse(english, sources[:half]), Analyse(english, sources[half:])...), params(dimensions)); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

// content is everything that can be read from a segment.
type content struct {
	Counts          Counts
	Sources         []*Source
	ByID, ByVersion []uint32
	Postings        []string
	Fields          []string
	Lengths         []float32
}

func readAll(s *Segment) (c content) {
	v := NewView(s, nil)
	c.Counts, c.ByID, c.ByVersion = s.Counts(), slices.Collect(v.ByID("")), slices.Collect(v.ByVersion(0))
	c.Lengths = s.Lengths(postings.Weights{1, 100, 10000, 0.5})
	var text TextReader
	fields := s.FieldIndex()
	for i := range uint32(c.Counts.Sources) {
		c.Sources = append(c.Sources, text.Source(s, i))
		c.Fields = append(c.Fields, fmt.Sprint(fields.KeysOf(nil, i)))
	}
	for i := range fields.Keys.Len() {
		c.Fields = append(c.Fields, fmt.Sprint(string(fields.Keys.At(i)), fields.Sources(nil, i, i+1)))
	}
	var terms Terms
	var block postings.Block
	var rows kernel.Rows
	for terms.Reset(s); terms.Next(); {
		list := s.Postings(string(terms.Term()))
		for i := range list.Blocks() {
			block.Load(&list, i)
			block.Rows(&rows)
			skip := 0
			for j, row := range rows[:block.N] {
				for f, n := range block.Freqs(j) {
					for _, position := range block.Positions(nil, skip, int(n)) {
						c.Postings = append(c.Postings, fmt.Sprint(string(terms.Term()), " ", row, f, position))
					}
					skip += int(n)
				}
			}
		}
	}
	return c
}

func TestASegmentGivesBackWhatWasWritten(t *testing.T) {
	for seed := range uint64(12) {
		r := rand.New(rand.NewPCG(seed, 0))
		dimensions := 3 * r.IntN(2)
		sources := randomSources(r, "doc", r.IntN(1<<r.IntN(10)), dimensions)
		s := must(FromBytes(encode(t, sources, dimensions)))
		got, view := readAll(s), NewView(s, nil)

		var want []string
		row := uint32(0)
		for i, source := range sources {
			if found, ok := view.Find(source.ID); !ok || int(found) != i {
				t.Fatalf("Find(%q) = %d, %v", source.ID, found, ok)
			}
			if _, ok := view.Find(source.ID + "!"); ok {
				t.Fatal("found a source that is not there")
			}
			for _, section := range source.Sections {
				for _, chunk := range section.Chunks {
					for f, texts := range [][]string{{source.Title}, {section.Heading}, section.Context, {chunk.Text}} {
						for item, text := range texts {
							for _, word := range english.Words(nil, text) { // the first item of a context has two words
								want = append(want, fmt.Sprint(word.Term, " ", row, f, word.Position+uint32(3*item)))
							}
						}
					}
					if _, ok := view.VectorOf(chunk.Hash); ok != (dimensions > 0) {
						t.Fatalf("VectorOf gives %v with %d dimensions", ok, dimensions)
					}
					row++
				}
			}
		}
		slices.Sort(want)
		slices.Sort(got.Postings)
		if !reflect.DeepEqual(got.Sources, sources) || !slices.Equal(got.Postings, want) {
			t.Fatalf("seed %d: the sources or their postings differ", seed)
		}
		byID := func(a, b uint32) int { return strings.Compare(sources[a].ID, sources[b].ID) }
		byVersion := func(a, b uint32) int { return cmp.Or(cmp.Compare(sources[a].Version, sources[b].Version), byID(a, b)) }
		ordinals := make([]uint32, len(sources))
		for i := range ordinals {
			ordinals[i] = uint32(i)
		}
		all := slices.Values(ordinals)
		if !slices.Equal(got.ByID, slices.SortedFunc(all, byID)) || !slices.Equal(got.ByVersion, slices.SortedFunc(all, byVersion)) {
			t.Fatalf("seed %d: the sorted look-ups are out of order", seed)
		}
	}
}

func TestAMergeEqualsWritingTheLiveSources(t *testing.T) {
	for seed := range uint64(12) {
		r := rand.New(rand.NewPCG(seed, 1))
		dimensions := 3 * r.IntN(2)
		var views []*View
		var live []*Source
		var counts Counts
		for i := range 1 + r.IntN(4) {
			sources, dead, share := randomSources(r, fmt.Sprint(i, "/"), r.IntN(200), dimensions), roaring.New(), r.IntN(4)
			for j, source := range sources {
				if r.IntN(30) < share*share*share {
					dead.AddInt(j)
				} else {
					live = append(live, source)
				}
			}
			views = append(views, NewView(must(FromBytes(encode(t, sources, dimensions))), dead))
			counts = counts.Plus(views[i].Live())
		}
		var out bytes.Buffer
		if err := Merge(t.Context(), &out, views, params(dimensions)); err != nil {
			t.Fatal(err)
		}
		got, want := readAll(must(FromBytes(out.Bytes()))), readAll(must(FromBytes(encode(t, live, dimensions))))
		if !reflect.DeepEqual(got, want) || counts != want.Counts {
			t.Fatalf("seed %d: the merged segment differs", seed)
		}
		var shared bytes.Buffer
		p := params(dimensions)
		p.Workers = 3
		if err := Merge(t.Context(), &shared, views, p); err != nil || !bytes.Equal(shared.Bytes(), out.Bytes()) {
			t.Fatalf("seed %d: several workers merge other bytes than one: %v", seed, err)
		}
	}
}

func TestWordsOfASourceLeftOutAreNotStored(t *testing.T) {
	source := func(word string) *Source {
		return &Source{ID: word[:1], Sections: []Section{{ID: "1", Chunks: []Chunk{{Text: word}}}}}
	}
	var out bytes.Buffer
	if err := Write(&out, Analyse(english, []*Source{source("kept"), source("zanzibar")})[:1], params(0)); err != nil {
		t.Fatal(err)
	}
	if bytes.Contains(out.Bytes(), []byte("zanzibar")) || !bytes.Contains(out.Bytes(), []byte("kept")) {
		t.Error("the file should hold the one word and not the other")
	}
}

func TestNumberKeysSortAsTheNumbersDo(t *testing.T) {
	values := []any{0.0, math.Copysign(0, -1), 2.5, -2.5, 7.0, 0x1p63, -0x1p63, 0x1p53, 1e300, -1e300}
	for _, n := range []int64{0, 1, 2, 3, 7, 1 << 53, 1<<53 + 1, 1<<53 - 1, 1<<60 + 1, math.MaxInt64, math.MaxInt64 - 1} {
		values = append(values, n, -n, -n-1)
	}
	exact := func(v any) *big.Float {
		if n, ok := v.(int64); ok {
			return new(big.Float).SetInt64(n)
		}
		return big.NewFloat(v.(float64))
	}
	for _, a := range values {
		for _, b := range values {
			if got, want := strings.Compare(FieldKey("n", a), FieldKey("n", b)), exact(a).Cmp(exact(b)); got != want {
				t.Errorf("%v and %v compare as %d, want %d", a, b, got, want)
			}
		}
	}
}
