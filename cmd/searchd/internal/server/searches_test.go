package server

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"searchd/cmd/searchd/internal/server/access"
	"searchd/core"
	"searchd/internal/limits"
	"searchd/internal/testkit/check"
)

func searchesOf(all ...object) object { return object{"searches": all} }

func teaSearches(n int) object {
	return searchesOf(repeat(n, func(int) object { return object{"scope": "s", "q": "tea"} })...)
}

func TestEachOfSeveralSearchesEndsAsItWouldAlone(t *testing.T) {
	t.Parallel()
	s := guardedSite(t, Options{})
	s.put(with(words("red", "r", "red tea"), "fields", object{"team": "red"}))
	s.do("PUT", "/v1/s/refs/old", `{"kind": "tag"}`).ok()
	s.put(words("blue", "r", "blue tea"))
	s.do("POST", "/v1/s2/upsert", words("green", "r", "tea")).ok()
	cases := []struct {
		path         string
		where, query object
	}{
		{"/v1/s/search", object{"scope": "s"}, object{"q": "tea", "count": true, "facets": []string{"team"}}},
		{"/v1/s/search?ref=old", object{"scope": "s", "ref": "old"}, object{"q": "tea"}},
		{"/v1/s/search?ref=gone", object{"scope": "s", "ref": "gone"}, object{"q": "tea"}},
		{"/v1/other/search", object{"scope": "other"}, object{"q": "tea"}},
		{"/v1/No/search", object{"scope": "No"}, object{"q": "tea"}},
		{"/v1/s/search", object{"scope": "s"}, object{"q": " "}},
		{"/v1/_search", object{}, object{"q": "tea", "scopes": []string{"s", "s2"}}},
		{"/v1/_search", object{}, object{"q": "tea", "scopes": []string{"s", "other"}}},
	}
	var all []object
	for _, c := range cases {
		search := with(c.where)
		for key, value := range c.query {
			search[key] = value
		}
		all = append(all, search)
	}
	for _, credential := range []string{token, secretOf("read"), s.mint("read", `{"scopes": ["s*"], "filter": {"team": "red"}}`)} {
		together := s.as(credential, "POST", "/v1/_searches", searchesOf(all...)).ok()
		for i, c := range cases {
			for key, value := range s.as(credential, "POST", c.path, c.query).value.(object) {
				if key != "took_us" {
					together.has(fmt.Sprintf("answers.%d.%s", i, key), spell(value))
				}
			}
		}
	}
}

func TestAMistakeInOneSearchFailsNoOther(t *testing.T) {
	t.Parallel()
	s := guardedSite(t, Options{})
	s.put(words("a", "r", "tea"))
	for mistake, want := range map[string]string{
		`{"q": "tea"}`:                                   "scope: is required",
		`{"scope": "s", "limit": 0}`:                     "limit: must be",
		`{"scope": "s", "query": "tea"}`:                 "query: unknown key",
		`{"scope": "s", "scopes": ["s"], "q": "tea"}`:    "cannot be given with scope",
		`{"scopes": ["s"], "ref": "old", "q": "tea"}`:    "reads main of each",
		`{"scope": "s", "ref": "a b\u0000", "q": "tea"}`: "ref",
	} {
		// The usual client would object that a request which the description rules out has a 200.
		body := `{"searches": [` + mistake + `, {"scope": "s", "q": "tea"}]}`
		got := s.dial().head("POST /v1/_searches", authorization, length(len(body))).send(body).reply().ok()
		got.has("answers.0.error", `"invalid"`).has("answers.1.results.*.source", `["a"]`)
		s.want(strings.Contains(got.string("answers.0.message"), want), "%s: got %s", mistake, got.string("answers.0.message"))
	}
	s.do("POST", "/v1/_searches", teaSearches(limits.Searches)).ok()
	s.do("POST", "/v1/_searches", teaSearches(limits.Searches+1)).invalid("past the limit")
	s.do("POST", "/v1/_searches", `{"searches": []}`).invalid("searches")
	s.do("POST", "/v1/_searches", `{"searches": [1]}`).invalid("searches[0]")
}

func TestEachOfSeveralSearchesSpendsTheRateAndIsCounted(t *testing.T) {
	t.Parallel()
	slow, ring := key("read", access.Read, "s"), new(access.Keyring)
	slow.Rate, slow.Burst = 0.001, 2
	ring.Set([]access.Key{slow})
	s := guardedSite(t, Options{Keys: ring})
	s.as(slow.Secret, "POST", "/v1/_searches", teaSearches(3)).ok().has("answers.1.results", "[]").has("answers.2.error", `"busy"`)
	for _, want := range []string{`{route="POST /v1/{scope}/search",status="200"} 2`, `{route="POST /v1/{scope}/search",status="429"} 1`} {
		s.want(strings.Contains(s.raw("/metrics"), want), "the metrics lack %s", want)
	}
}

func TestSearchesRunSideBySideWithinTheirLimits(t *testing.T) {
	t.Parallel()
	for requests, want := range map[int]int64{3: 3, 100: limits.SearchesAtOnce} {
		var running, begun atomic.Int64
		full := make(chan struct{})
		c := listen(t, Options{Requests: requests, Service: scripted{onSearch: func(context.Context, core.Query) error {
			defer running.Add(-1)
			if now := running.Add(1); now > want {
				t.Errorf("%d ran at once", now)
			}
			if begun.Add(1) == want {
				close(full)
			}
			<-full
			return nil
		}}})
		c.do("POST", "/v1/_searches", teaSearches(20)).ok()
		check.Equal(t, begun.Load(), 20)
	}
}

func TestSearchesShareTheDeadlineAndSurviveEachOthersPanic(t *testing.T) {
	t.Parallel()
	c := listen(t, Options{SearchTimeout: time.Millisecond, Service: scripted{onSearch: func(ctx context.Context, _ core.Query) error {
		<-ctx.Done()
		return ctx.Err()
	}}})
	c.do("POST", "/v1/_searches", teaSearches(2)).ok().has("answers.*.reason", `["timeout", "timeout"]`)
	c = listen(t, Options{Service: scripted{onSearch: func(context.Context, core.Query) error { panic("a bug") }}})
	c.do("POST", "/v1/_searches", teaSearches(2)).ok().has("answers.*.error", `["engine", "engine"]`)
}
