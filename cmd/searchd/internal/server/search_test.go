package server

import (
	"math"
	"strings"
	"testing"
	"time"
	"unicode/utf8"
)

func (s *site) nearest(vector ...float64) reply {
	s.t.Helper()
	return s.search("mode", "semantic", "vector", vector, "space", space, "include", []string{"scores"})
}

func (s *site) wantNear(r reply, path string, want float64) {
	s.t.Helper()
	s.want(math.Abs(r.number(path)-want) < 1e-6, "%s is %v, want %v", path, r.number(path), want)
}

func TestHitAlwaysHasEveryBaseKey(t *testing.T) {
	onEachStore(t, func(s *site) {
		s.post("upsert", `{"source":"guide.md","revision":"r2","replaces":null,"title":"Guide","at":"2026-03-01T09:00:00Z","fields":{"kind":"doc"},
			"space":{"model":"m","dimensions":3,"version":"1"},"sections":[{"id":"s1","heading":"Install","context":["Setup"],"at":null,
			"location":{"to":1.50,"from":12345678901234567890},"chunks":[{"text":"pear","hash":"`+hash(7)+`","vector":"AACAPwAAAAAAAAAA"}]}]}`).ok()
		s.put(apple)
		score := spell(1.0 / 61)
		for range 2 {
			s.search("q", "apple").has("results", `[{"rank":1,"source":"a","section":"s","revision":"r1","title":"","heading":null,"context":[],
				"at":null,"location":null,"snippet":"apple","score":`+score+`,"signals":["lexical"]}]`)
			r := s.search("q", "pear").has("results", `[{"rank":1,"source":"guide.md","section":"s1","revision":"r2","title":"Guide","heading":"Install",
				"context":["Setup"],"at":"2026-03-01T09:00:00Z","location":{"to":1.50,"from":12345678901234567890},"snippet":"pear","score":`+score+`,"signals":["lexical"]}]`)
			s.want(strings.Contains(r.text, `{"to":1.50,"from":`) && r.number("took_us") >= 0, "the location's keys were reordered")
			s.restart()
		}
	})
}

func TestIncludeAddsToAHit(t *testing.T) {
	onEachStore(t, func(s *site) {
		const fields = `{"big":9007199254740993,"float":2.0,"list":["a",1,true],"on":false}`
		s.put(with(words("a", "r1", "é Apples"), "fields", parse(s.t, fields)))
		r := s.search("q", "apple", "include", []string{"text", "fields", "highlights", "scores"})
		r.has("results.0.text", `"é Apples"`).has("results.0.fields", fields).has("results.0.highlights", "[[3,9]]").has("results.0.scores.semantic", `"absent"`)
		s.wantNear(r, "results.0.scores.lexical", math.Log(1+0.5/1.5)) // the one chunk is of average length
		s.search("q", "apple", "include", []string{"all"}).invalid("include[0]")
	})
}

func TestSearchNeedsSomethingToSearchBy(t *testing.T) {
	onEachStore(t, func(s *site) {
		for range 2 { // on a missing scope, then a live one
			s.search("mode", "lexical", "q", " \t\n").invalid("q")
			s.search("mode", "lexical", "vector", []int{1, 0, 0}, "space", space).invalid("q")
			s.search("mode", "semantic").invalid()
			s.search("q", " ").invalid()
			s.search().invalid()
			s.search("q", "apple", "mode", "Lexical").invalid("mode")
			s.search("vector", []int{1, 0, 0}).invalid("space")
			s.search("vector", []int{1, 0}, "space", space).invalid("vector")
			s.upsert(apple).ok()
		}
		s.search("mode", "semantic", "q", "apple").invalid("vector")
	})
}

func TestHybridRunsTheLegsThatItCan(t *testing.T) {
	onEachStore(t, func(s *site) {
		s.put(apple)
		x := []int{1, 0, 0}
		s.search("q", "apple").has("results.*.signals", `[["lexical"]]`)
		s.search("vector", x, "space", space).has("results.*.signals", `[["semantic"]]`)
		s.search("q", "apple", "vector", x, "space", space, "mode", "hybrid").has("results.*.signals", `[["lexical","semantic"]]`)
		s.search("q", "apple", "vector", x, "space", space, "mode", "semantic").has("results.*.signals", `[["semantic"]]`)

		other := with(space, "version", "2")
		s.search("q", "apple", "vector", x, "space", other).fails(409, "space_changed").has("current", spell(space))
		s.search("q", "apple", "vector", x, "space", other, "mode", "lexical").finds("a")
		s.search("q", "apple", "space", other).finds("a")
	})
}

func TestScoreSumsReciprocalRanksOfSections(t *testing.T) {
	onEachStore(t, func(s *site) {
		s.put(
			source("both", "r", section("s", chunk("apple pear plum", 1, 3, 4, 0))),
			source("near", "r", section("s", chunk("far", 2, 0, 0, 1), chunk("closest", 3, 50, 0, 0), chunk("close", 4, 9, 1, 0))),
			source("word", "r", section("s", chunk("apple apple", 5, 0, 0, 0), chunk("apple pear", 5))),
		)
		r := s.search("q", "apple", "vector", []int{2, 0, 0}, "space", space).finds("both", "near", "word")
		r.has("results.*.rank", "[1,2,3]").has("results.*.signals", `[["lexical","semantic"],["semantic"],["lexical"]]`)
		r.has("results.*.score", spell([]float64{2.0 / 62, 1.0 / 61, 1.0 / 61})).has("results.*.snippet", `["apple pear plum","closest","apple apple"]`)

		// Vectors need no normalising, and one of zeros never matches.
		s.wantNear(s.nearest(2, 0, 0).finds("near", "both"), "results.1.scores.semantic", 0.6)
		s.nearest(0, 0, 0).finds()
		s.search("q", "far", "vector", []int{1, 0, 0}, "space", space, "limit", 1).has("results.*.snippet", `["far"]`)
	})
}

func TestTiesGoBySourceThenSectionAsBytes(t *testing.T) {
	onEachStore(t, func(s *site) {
		same := chunk("apple", 1, 1, 0, 0)
		for _, id := range []string{"é", "a", "B"} {
			s.put(source(id, "r", section("2", same), section("10", same)))
		}
		for _, r := range []reply{s.search("q", "apple"), s.nearest(1, 0, 0)} {
			r.finds("B", "B", "a", "a", "é", "é").has("results.*.section", `["10","2","10","2","10","2"]`)
		}
	})
}

func TestFiltersApplyBeforeRanking(t *testing.T) {
	onEachStore(t, func(s *site) {
		same := chunk("apple", 1, 1, 0, 0)
		s.put(
			source("a", "r", section("s", same)),
			with(source("b", "r", section("s", same)), "at", "10", "fields", object{"kind": "doc", "n": 1<<53 + 1}),
			with(source("c", "r", with(section("s", same), "at", "9")), "at", "0", "fields", object{"kind": "doc", "n": 1 << 53, "on": true}),
		)
		for _, q := range []object{{"q": "apple"}, {"vector": []int{1, 0, 0}, "space": space}} {
			filtered := func(pairs ...any) reply { return s.post("search", with(q, pairs...)) }
			filtered("fields", object{"kind": "doc", "on": nil}).finds("b", "c")
			filtered("fields", object{"kind": "doc", "on": true}, "limit", 1).finds("c").has("results.0.score", spell(1.0/61))
			filtered("fields", object{"n": 1<<53 + 1}).finds("b")
			filtered("fields", object{"kind": "Doc"}).finds()
			filtered("fields", object{"on": "true"}).finds()
			filtered("after", "").has("results.*.at", `[null,"10","9"]`)
			filtered("after", "10").finds("b", "c")
			filtered("after", "2").finds("c")
			filtered("before", "9").finds("a", "b")
			filtered("after", "1", "before", "9").finds("b")
			filtered("before", "").finds()
		}
	})
}

func TestSnippetIsAtMost300BytesAroundTheWords(t *testing.T) {
	onEachStore(t, func(s *site) {
		filler := strings.Repeat("größe ", 100)
		whole := "plum " + strings.Repeat("é", 147) + "."
		s.put(words("a", "r", filler+"apple "+filler), words("b", "r", "pear "+strings.Repeat("é", 400)), words("c", "r", whole))
		for word, cutBefore := range map[string]bool{"apple": true, "pear": false} {
			snippet := s.search("q", word).ok().string("results.0.snippet")
			s.want(len(snippet) <= 300 && strings.Contains(snippet, word) && !strings.ContainsRune(snippet, utf8.RuneError) &&
				strings.HasPrefix(snippet, "…") == cutBefore && strings.HasSuffix(snippet, "…"), "%d bytes: %q", len(snippet), snippet)
		}
		s.search("q", "plum").has("results.0.snippet", spell(whole))
	})
}

func TestEngineStopsASearchAtItsDeadline(t *testing.T) {
	onEachStore(t, func(s *site) {
		s.put(apple)
		opts := s.server.opts
		opts.SearchTimeout = time.Nanosecond
		c := listen(s.t, opts)
		for _, q := range []object{{"q": "apple"}, {"vector": []int{1, 0, 0}, "space": space}} {
			c.post("search", q).fails(503, "unavailable").has("reason", `"timeout"`)
		}
	})
}
