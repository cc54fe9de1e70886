package wire

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"searchd/core"
	"searchd/internal/testkit/check"
)

// A generator makes random values with every optional part on or off.
type generator struct{ *rand.Rand }

func newGenerator(seed uint64) generator { return generator{rand.New(rand.NewPCG(seed, 0))} }

func pick[T any](g generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func maybe[T any](g generator, v T) (none T) { return pick(g, v, none) }

func some[T any](g generator, item func() T) []T {
	all := make([]T, g.IntN(4))
	for i := range all {
		all[i] = item()
	}
	return all
}

func (g generator) text() string {
	return strings.Join(some(g, func() string {
		return pick(g, "word", " ", `"`, `\`, "\n", "\x00", "\x7f", "é", "語", "🙂", "\u2028", "<&>", "/")
	}), "")
}

func (g generator) float() float64 {
	f := pick(g, 0, 2, -1e21, 1e20, 1e-6, 1e-7, 1e-10, g.Float64(), math.Float64frombits(g.Uint64()))
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return 1
	}
	return f
}

func (g generator) fields() core.Fields {
	scalar := func() any { return pick[any](g, g.text(), int64(g.Uint64()), g.float(), true, false) }
	fields := core.Fields{}
	for _, name := range some(g, g.text) {
		fields[name] = pick[any](g, scalar(), some(g, scalar))
	}
	return maybe(g, fields)
}

func (g generator) vector() core.Vector {
	v := make(core.Vector, pick(g, 1, 2, 3, 384, 1024, 1025))
	for i := range v {
		v[i] = float32(g.NormFloat64())
	}
	return maybe(g, v)
}

func (g generator) space() *core.Space {
	return maybe(g, &core.Space{Model: g.text(), Dimensions: 1 + g.IntN(4096), Version: maybe(g, new(g.text()))})
}

func (g generator) location() []byte {
	return pick(g, nil, []byte(`{}`), []byte(`{"b":[1.0,"\u00e9"],"a":null}`))
}

func (g generator) upsert() core.Upsert {
	chunk := func() core.Chunk { return core.Chunk{Text: g.text(), Hash: g.text(), Vector: g.vector()} }
	u := core.Upsert{
		Source: g.text(), Revision: g.text(), Replaces: maybe(g, new(g.text())), Title: g.text(), At: g.text(), Fields: g.fields(),
		Space: g.space(), Embedder: g.text(), Text: maybe(g, new(g.text())), MediaType: g.text(), Chunker: g.text(),
		Sections: maybe(g, some(g, func() core.Section {
			return core.Section{ID: g.text(), Heading: g.text(), Context: maybe(g, some(g, g.text)), At: g.text(), Location: g.location(), Chunks: some(g, chunk)}
		})),
	}
	u.WordsOnly = maybe(g, u.Space == nil)
	return u
}

func (g generator) batch() core.Batch {
	return core.Batch{Stream: g.text(), Sequence: maybe(g, new(maybe(g, g.Uint64()))), Ops: some(g, func() core.Op {
		return pick(g, core.Op{Upsert: new(g.upsert())}, core.Op{Delete: &core.Delete{Source: g.text(), Replaces: maybe(g, new(g.text())), Filter: maybe(g, g.filter(1))}})
	})}
}

func (g generator) query() core.Query {
	return core.Query{
		Offset: g.IntN(9000), Fusion: maybe(g, core.FuseScores), Group: maybe(g, core.GroupSource),
		Q: g.text(), Mode: core.Mode(g.text()), Vector: g.vector(), Space: g.space(), Limit: maybe(g, g.IntN(1001)), Fields: g.fields(),
		Filter: maybe(g, g.filter(2)), Sort: maybe(g, &core.Sort{Field: "x" + g.text(), Order: core.Order(g.text())}),
		Facets: maybe(g, some(g, g.text)), Count: maybe(g, true),
		Exact: maybe(g, true), Effort: maybe(g, 1+g.Float64()),
		After: maybe(g, new(g.text())), Before: maybe(g, new(g.text())),
		Include: maybe(g, some(g, func() core.Include { return core.Include(g.text()) })),
	}
}

func (g generator) answer() core.Answer {
	return core.Answer{Version: g.Uint64(), TookUS: g.Int64(), Total: maybe(g, new(g.IntN(3))), Facets: g.facets(), Results: some(g, func() core.Hit {
		return core.Hit{
			Rank: g.Int(), Source: g.text(), Section: g.text(), Revision: g.text(), Title: g.text(), Heading: maybe(g, new(g.text())),
			Context: some(g, g.text), At: maybe(g, new(g.text())), Location: g.location(), Snippet: g.text(), Score: g.float(),
			Signals: some(g, func() core.Mode { return core.Lexical }), Text: maybe(g, new(g.text())), Fields: g.fields(),
			Highlights: maybe(g, some(g, func() [2]int { return [2]int{g.Int(), g.Int()} })),
			Marks: maybe(g, &core.HitMarks{Title: [][2]int{{g.Int(), 2}}, Heading: [][2]int{}, Fields: core.FieldMarks{
				"a" + g.text(): {Ranges: [][2]int{{0, 1}, {2, g.Int()}}}, "b": {Items: [][][2]int{{}, {{0, 1}, {2, 3}}}}, "c": {Items: [][][2]int{{{0, 1}, {2, 3}}}},
			}}),
			Scores: maybe(g, &core.Scores{Lexical: maybe(g, new(g.float())), Semantic: maybe(g, new(g.float()))}),
			Explain: maybe(g, &core.Explanation{Fusion: core.FuseRanks, Lexical: maybe(g, &core.LegShare{
				Rank: g.Int(), Section: g.text(), Share: g.float(), Words: some(g, func() core.WordShare { return core.WordShare{Word: g.text()} }),
			})}),
		}
	})}
}

func TestDecodersReadWhatTheLibraryWrites(t *testing.T) {
	g := newGenerator(2)
	for range 1000 {
		q, b := g.query(), g.batch()
		qBody, bBody := check.Must(MarshalRequest(q)), check.Must(MarshalRequest(b))
		gotQ, gotB := check.Must(Decode[core.Query](qBody)), check.Must(Decode[core.Batch](bBody))
		clear(qBody) // the server reuses its buffers
		clear(bBody)
		check.Equal(t, gotQ, q)
		check.Equal(t, gotB, b)
	}
}

func TestAppendAnswerEqualsTheLibrary(t *testing.T) {
	g := newGenerator(3)
	for range 3000 {
		a := g.answer()
		var back core.Answer
		check.Equal(t, Unmarshal(AppendAnswer(nil, &a), &back), nil)
		check.Equal(t, back, a)

		a.Results = append(a.Results, core.Hit{Snippet: "stray \xff byte"})
		check.Equal(t, string(AppendAnswer([]byte("x"), &a)), "x"+string(check.Must(Marshal(a))))
	}
}
