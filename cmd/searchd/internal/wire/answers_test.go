package wire

import (
	"reflect"
	"strings"
	"testing"

	"searchd/core"
	"searchd/internal/testkit/check"
)

func TestAnswersHaveTheirFormBothWays(t *testing.T) {
	for form, v := range map[string]any{
		`{"exists":false}`: Status{},
		`{"exists":false,"indexing":{"files":2,"files_done":1,"bytes":9,"bytes_done":4}}`: Status{Indexing: &Progress{2, 1, 9, 4}},
		`{"dropped":false}`:              Dropped{},
		`{"ended":true,"dropped":false}`: Dropped{Ended: true},
		`{"outcome":"committed","version":3,"results":[{"source":"a","revision":"r","written":true,"chunks":1,"version":3},{"source":"b","deleted":false}]}`: core.BatchResult{
			Outcome: core.Committed, Version: 3, Results: []core.OpResult{
				{Upsert: &core.UpsertResult{Source: "a", Revision: "r", Written: true, Chunks: 1, Version: 3}},
				{Delete: &core.DeleteResult{Source: "b"}},
			},
		},
	} {
		check.Equal(t, string(check.Must(Marshal(v))), form)
		back := reflect.New(reflect.TypeOf(v))
		check.Equal(t, Unmarshal([]byte(`{"newer":1,`+form[1:]), back.Interface()), nil)
		check.Equal(t, back.Elem().Interface(), v)
	}
	check.Equal(t, string(check.Must(Marshal(core.Status{}))), `{"exists":false}`)
}

func TestErrorsCarryTheirExtraKeys(t *testing.T) {
	for extra, e := range map[string]*core.Error{
		`}`:                   {Code: core.ErrEnded},
		`,"current":null}`:    {Code: core.ErrConflict},
		`,"current":null} `:   {Code: core.ErrSpaceChanged},
		`,"current":"r1"}`:    {Code: core.ErrConflict, Revision: new("r1")},
		`,"hashes":["a"]}`:    {Code: core.ErrMissingVectors, Hashes: []string{"a"}},
		`,"reason":"behind"}`: {Code: core.ErrUnavailable, Reason: "behind"},
		`,"current":{"model":"m","dimensions":3,"version":null}}`: {Code: core.ErrSpaceChanged, Space: &core.Space{Model: "m", Dimensions: 3}},
	} {
		e.Message = "why"
		body := check.Must(Marshal(e))
		check.Equal(t, string(body), `{"error":"`+string(e.Code)+`","message":"why"`+strings.TrimSpace(extra))
		check.Equal(t, DecodeError(body), e)
	}
	for _, foreign := range []string{"", "<html>", `{"error":"Bad Gateway"}`, `{"error":"conflict","message":"m","current":1}`} {
		check.Equal(t, DecodeError([]byte(foreign)), nil)
	}
}

func typicalSearch() ([]byte, *core.Answer) {
	q := core.Query{Q: "how are deleted rows erased", Vector: make(core.Vector, 384), Space: &core.Space{Model: "minilm", Dimensions: 384}, Limit: 10}
	var a core.Answer
	for i := range 10 {
		a.Results = append(a.Results, core.Hit{
			Rank: i + 1, Source: "docs/guide.md", Section: "install", Revision: "r1", Title: "Guide", Heading: new("Install"),
			Context: []string{"Setup"}, Location: []byte(`{"from":0,"to":120}`), Snippet: strings.Repeat("some words ", 27),
			Score: 1 / float64(61+i), Signals: []core.Mode{core.Lexical, core.Semantic}, Fields: core.Fields{"year": int64(2026)},
		})
	}
	return check.Must(MarshalRequest(q)), &a
}

func TestAnswerIsEncodedWithoutAllocation(t *testing.T) {
	_, a := typicalSearch()
	out := AppendAnswer(nil, a)
	check.Equal(t, testing.AllocsPerRun(100, func() { out = AppendAnswer(out[:0], a) }), 0)
}

func BenchmarkEncodeAnswer(b *testing.B) {
	_, a := typicalSearch()
	b.Run("append", func(b *testing.B) {
		b.ReportAllocs()
		for out := []byte(nil); b.Loop(); {
			out = AppendAnswer(out[:0], a)
		}
	})
	b.Run("library", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			check.Must(Marshal(a))
		}
	})
}
