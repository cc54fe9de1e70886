package server

import (
	"fmt"
	"net/url"
	"testing"

	"searchd/cmd/searchd/internal/wire"
)

func (s *site) wantNothing() {
	s.t.Helper()
	s.post("delete", object{"source": "a"}).is(`{"source":"a","deleted":false}`)
	s.post("known", object{"hashes": []string{hash(1)}}).is(`{"known":[]}`)
	s.get("sources").is(`{"sources":[],"next":null}`)
	s.search("q", "apple").finds()
	s.search("mode", "semantic", "vector", []int{1, 0, 0}, "space", space).finds()
	s.do("DELETE", "/v1/s", nil).is(`{"dropped":false}`)
	s.get("status").is(`{"exists":false}`)
}

var apple = source("a", "r1", section("s", chunk("apple", 1, 1, 0, 0)))

func TestMissingScopeAnswersEmptyAndIsNotCreated(t *testing.T) {
	onEachStore(t, (*site).wantNothing)
}

func TestDroppedScopeStartsAfreshInAnySpace(t *testing.T) {
	onEachStore(t, func(s *site) {
		s.put(apple, with(apple, "source", "b"))
		s.do("POST", "/v1/s2/upsert", apple).ok()
		before := s.version()
		s.do("DELETE", "/v1/s", nil).is(`{"dropped":true}`)
		s.wantNothing()
		s.restart()
		s.wantNothing()

		s.put(words("a", "r1", "apple"))
		s.search("q", "apple").finds("a")
		s.want(s.version() > before, "the version fell across a drop")
		s.do("POST", "/v1/s2/search", object{"q": "apple"}).finds("a")
	})
}

func TestEndIsPermanentAndRepeatable(t *testing.T) {
	onEachStore(t, func(s *site) {
		s.put(apple)
		s.post("end", nil).is(`{"ended":true,"dropped":true}`)
		s.do("POST", "/v1/never/end", nil).is(`{"ended":true,"dropped":false}`)
		for range 2 {
			s.post("end", "not JSON").is(`{"ended":true,"dropped":false}`)
			s.wantNothing()
			s.upsert(apple).fails(410, "ended")
			s.post("batch", batchOf(object{"upsert": apple})).fails(410, "ended")
			s.do("POST", "/v1/never/upsert", apple).fails(410, "ended")
			s.upsert(with(apple, "source", "")).invalid("source") // limits come before stored state
			s.restart()
		}
	})
}

func TestLiveScopesArePagedInByteOrder(t *testing.T) {
	onEachStore(t, func(s *site) {
		s.do("GET", "/v1", nil).is(`{"scopes":[],"next":null}`)
		for _, name := range []string{"b", "a_", "a-b", "a", "a0", "s"} {
			s.do("POST", "/v1/"+name+"/upsert", apple).ok()
		}
		s.do("DELETE", "/v1/a0", nil).ok()
		s.post("end", nil).ok()
		for range 2 {
			s.do("GET", "/v1", nil).is(`{"scopes":["a","a-b","a_","b"],"next":null}`)
			s.do("GET", "/v1?limit=2", nil).is(`{"scopes":["a","a-b"],"next":"a-b"}`)
			s.do("GET", "/v1?limit=2&after=a-b", nil).is(`{"scopes":["a_","b"],"next":null}`)
			s.restart()
		}
		s.do("GET", "/v1?limit=1001", nil).invalid("limit")
		s.do("GET", "/v1?after=A/b", nil).invalid("after")
	})
}

func TestStatusCountsWhatIsLive(t *testing.T) {
	onEachStore(t, func(s *site) {
		s.put(apple, source("b", "r1", section("s", chunk("x", 1), chunk("y", 1)), section("t", chunk("z", 1))), source("c", "r1"))
		s.post("delete", object{"source": "a"}).is(`{"source":"a","deleted":true}`)
		r := s.get("status").ok().has("exists", "true").has("sources", "2").has("chunks", "3").has("space", spell(space)).has("semantic", `"on"`)
		s.want(r.number("bytes") > 0, "bytes is 0")
		r.has("indexing", `"absent"`).has("embedder", "null")

		s.do("POST", "/v1/w/upsert", words("a", "r1", "x")).ok()
		s.do("GET", "/v1/w/status", nil).has("space", "null").has("semantic", `"off"`)
	})
}

func TestStatusShowsTheServersIndexing(t *testing.T) {
	onEachStore(t, func(s *site) {
		opts := s.server.opts
		opts.Indexing = func(scope string) *wire.Progress { return &wire.Progress{Files: len(scope)} }
		c := listen(s.t, opts)
		c.get("status").has("exists", "false").has("indexing.files", "1")
		s.put(apple)
		c.get("status").has("sources", "1").has("indexing.files", "1")
	})
}

func TestVersionRisesOnlyWithContent(t *testing.T) {
	onEachStore(t, func(s *site) {
		first := s.upsert(apple).ok().number("version")
		s.upsert(apple).ok().has("version", fmt.Sprint(first))
		s.upsert(with(apple, "revision", "r2", "replaces", "r0")).fails(409, "conflict")
		s.post("delete", object{"source": "nobody"}).ok()
		s.restart()
		s.search("q", "apple").has("version", fmt.Sprint(first))
		s.want(first > 0 && s.version() == first, "the version moved from %v with no change", first)

		second := s.upsert(with(apple, "revision", "r2")).ok().number("version")
		s.post("delete", object{"source": "a"}).ok()
		s.want(first < second && second < s.version(), "the version did not rise with each change")
	})
}

func TestSourcesArePagedInByteOrder(t *testing.T) {
	onEachStore(t, func(s *site) {
		s.put(with(apple, "source", "é", "at", "2026"), source("a b&c+", "r2"), source("Z", "r3"), source("a", "r4"), source("gone", "r5"))
		s.post("delete", object{"source": "gone"}).ok()
		page := func(query, sources, next string) {
			s.t.Helper()
			s.get("sources?"+query).ok().has("sources.*.source", sources).has("next", next)
		}
		page("after=", `["Z","a","a b&c+","é"]`, "null")
		page("limit=1", `["Z"]`, `"Z"`)
		page("limit=2&after=Z", `["a","a b&c+"]`, `"a b&c+"`)
		page("limit=3&after=Z", `["a","a b&c+","é"]`, "null")
		page("limit=1000&after="+url.QueryEscape("a b&c+"), `["é"]`, "null")
		page("after="+url.QueryEscape("é"), `[]`, "null")
		s.get("sources?after=a").has("sources", `[{"source":"a b&c+","revision":"r2","at":null,"chunks":0},{"source":"é","revision":"r1","at":"2026","chunks":1}]`)
	})
}

func TestPageHoldsAThousandSourcesByDefault(t *testing.T) {
	onEachStore(t, func(s *site) {
		s.post("batch", batchOf(repeat(1001, func(i int) object { return object{"upsert": words(fmt.Sprintf("%04d", i), "r", "apple")} })...)).ok()
		s.get("sources").has("next", `"0999"`).has("sources.999.source", `"0999"`)
		s.search("q", "apple").has("results.9.rank", "10").has("results.10", `"absent"`)
		s.search("q", "apple", "limit", 1000).has("results.999.source", `"0999"`).has("results.1000", `"absent"`)
	})
}

func TestKnownListsHashesWithALiveVectorSortedOnce(t *testing.T) {
	onEachStore(t, func(s *site) {
		s.put(apple, source("b", "r1", section("s", chunk("x", 2, 0, 1, 0), chunk("y", 3, 0, 0, 1))))
		ask := object{"hashes": []string{hash(3), hash(9), hash(1), hash(3), hash(2)}}
		s.post("known", ask).is(spell(object{"known": []string{hash(1), hash(2), hash(3)}}))
		s.post("delete", object{"source": "a"}).ok()
		s.put(source("b", "r2", section("s", chunk("y", 3))))
		s.post("known", ask).is(spell(object{"known": []string{hash(3)}}))
		s.post("known", `{"hashes":[]}`).is(`{"known":[]}`)
		s.post("known", `{"hashes":["abc"]}`).invalid("hashes[0]")

		s.do("POST", "/v1/w/upsert", words("a", "r1", "x")).ok()
		s.do("POST", "/v1/w/known", object{"hashes": []string{hash(0)}}).is(`{"known":[]}`)
	})
}
