package endtoend

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"

	"searchd/internal/testkit/check"
)

// shopSearches are the keys of searches that between them use all that a results page may. Each finds something.
var shopSearches = []string{
	`"q": "larkwood", "include": ["marks", "fields", "scores"], "weights": {"fields": {"brand": 7}}`,
	`"q": "brand:tamsin kettle -steel", "syntax": "web", "count": true, "include": ["explain"]`,
	`"q": "steel kettle", "match": "all", "count": true, "facets": ["brand", "tags", "size.w"]`,
	`"q": "wifi ketle unheard ste", "match": "most", "typos": true, "prefix": true, "count": true, "include": ["marks", "highlights"]`,
	`"q": "red tv", "match": "all", "count": true, "include": ["explain", "marks"]`,
	`"q": "red kettle", "match": "all", "vector": [1, 0.2], "space": {"model": "m", "dimensions": 2}, "exact": true, "boost": [{"field": "sales"}]`,
	`"q": "kettle", "boost": [{"filter": {"brand": "Orrin"}, "factor": 3}, {"field": "sales", "weight": 0.3}], "include": ["explain"]`,
	`"filter": {}, "boost": [{"field": "added", "half_life": "3y", "weight": 5}]`,
	`"q": "lamp", "sort": [{"field": "brand", "as": "text", "order": "desc"}, {"field": "$score"}], "offset": 2`,
	`"sort": [{"field": "added", "as": "time"}, {"field": "$title", "as": "text"}, {"field": "price", "order": "desc"}]`,
	`"q": "kettle", "group": {"field": "model"}, "sort": {"field": "price"}, "include": ["fields"]`,
	`"q": "red lamp", "group": {"field": "model"}, "boost": [{"field": "sales"}], "count": true`,
	`"filter": {"$title": {"$prefix": "red"}}, "stats": ["price", "sales", "absent"], "ranges": {"price": [20, 50.5], "sales": [9007199254740993]}`,
}

// A shop has the same products in one scope, and spread over a scope on each node. A lone server has
// the one scope too, and gives the answers that are wanted.
type shop struct {
	*testCluster
	lone  *Server
	whole string
	parts []string
	// outsider owns none of the scope that has all the products.
	outsider *node
}

func aShopGetsTheAnswersOfOneServer(f *testCluster) {
	s := &shop{testCluster: f, lone: New(f.t, Options{Config: wordsOnly}), whole: f.scopeOf(f.nodes[1], "shop"), outsider: f.nodes[0]}
	s.lone.Start()
	defer s.lone.Stop()
	for _, n := range f.nodes {
		s.parts = append(s.parts, f.scopeOf(n, "aisle"))
	}
	s.everywhere(`PUT settings {"searchable": {"brand": 3, "*": 1}, "synonyms": [["tv", "flat screen"]], "weights": {"title": 6}}`)
	s.stock()
	s.compareSearches(Token, Token)

	s.everywhere(`POST patch {"filter": {"model": "m3"}, "fields": {"brand": "Larkwood", "price": 1.5, "tags": null}}`)
	s.everywhere(`POST batch {"ops": [{"patch": {"filter": {"price": {"$gt": 90}}, "fields": {"size": {"w": 9}}}}, {"delete": {"filter": {"model": "m5"}}}]}`)
	s.everywhere(`PUT settings {"synonyms": [["tv", "lamp"]], "weights": null, "fusion": "score"}`)
	s.compareSearches(Token, Token)
	s.compareSearches(s.filteredToken(s.outsider.Server), s.filteredToken(s.lone))

	s.everywhere(`PUT settings {"searchable": {"brand": 2, "model": 5}}`)
	s.awaitSearchableModels()
	s.compareSearches(Token, Token)
	if s.outsider.hasCopies(s.whole) {
		f.t.Error("the node served a scope that it does not own")
	}
}

// succeed returns the answer as JSON, less what depends on the scopes that hold the products.
func succeed(s *Server, token, ask string) string {
	s.t.Helper()
	e := s.exchangeAs(token, ask)
	if e.Status != http.StatusOK {
		s.t.Fatalf("%s: got %d %v", ask, e.Status, e.Answer)
	}
	text, err := json.Marshal(withoutScopes(e.Answer))
	s.must(err)
	return string(text)
}

func withoutScopes(answer any) any {
	switch v := answer.(type) {
	case []any:
		for _, item := range v {
			withoutScopes(item)
		}
	case map[string]any:
		for _, key := range []string{"scope", "scopes", "version", "took_us"} {
			delete(v, key)
		}
		for _, value := range v {
			withoutScopes(value)
		}
	}
	return answer
}

// inScope turns "POST patch {}" into a request of a scope.
func inScope(scope, ask string) string { return strings.Replace(ask, " ", " /v1/"+scope+"/", 1) }

// inWhole sends a request to the lone server and to the outsider, which must answer alike.
func (s *shop) inWhole(ask string) {
	s.t.Helper()
	check.Equal(s.t, succeed(s.outsider.Server, Token, inScope(s.whole, ask)), succeed(s.lone, Token, inScope(s.whole, ask)))
}

// inPart sends a request to a node that does not own the part.
func (s *shop) inPart(i int, ask string) {
	succeed(s.nodes[(i+1)%len(s.nodes)].Server, Token, inScope(s.parts[i], ask))
}

func (s *shop) everywhere(ask string) {
	s.t.Helper()
	s.inWhole(ask)
	for i := range s.parts {
		s.inPart(i, ask)
	}
}

func (s *shop) stock() {
	random := rand.New(rand.NewPCG(2, 2))
	one := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	words := func() string {
		return one("red", "Éclair", "steel", "wi-fi") + " " + one("kettle", "lamp", "tv", "flat screen")
	}
	for i := range s.parts {
		var ops []string
		for n := range 40 {
			fields := fmt.Sprintf(`{"brand": %q, "model": "m%d", "price": %d%s, "sales": %d, "added": %q, "tags": [%q, %q], "size": {"w": %d}}`,
				one("Larkwood", "Tamsin", "Orrin", "éclat"), random.IntN(12), random.IntN(100), one("", ".5"), random.IntN(900),
				one("2020-03-01", "2020-03-01T01:00:00+02:00", "2015", "soon"), one("sale", "new"), one("kettle", "gift"), random.IntN(3))
			ops = append(ops, fmt.Sprintf(`{"upsert": {"source": "p%d-%d", "revision": "1", "title": %q, "fields": %s, "space": {"model": "m", "dimensions": 2},
				"sections": [{"id": "s", "chunks": [{"text": %q, "vector": [1, %v]}]}]}}`, n, i, words(), fields, words(), random.Float64()))
		}
		batch := `POST batch {"ops": [` + strings.Join(ops, ", ") + `]}`
		s.inWhole(batch)
		s.inPart(i, batch)
	}
}

// compareSearches asks each search of the one scope and of its parts, by itself and in a list.
func (s *shop) compareSearches(token, loneToken string) {
	s.t.Helper()
	parts, err := json.Marshal(s.parts)
	s.lone.must(err)
	var list, answers []string
	for i, keys := range shopSearches {
		alone, jointly := inScope(s.whole, "POST search {"+keys+"}"), fmt.Sprintf(`{"scopes": %s, %s}`, parts, keys)
		want := succeed(s.lone, loneToken, alone)
		if strings.Contains(want, `"results":[]`) {
			s.t.Errorf("%s finds nothing, which tests little", keys)
		}
		if got := succeed(s.outsider.Server, token, alone); got != want {
			s.t.Errorf("%s, forwarded:\ngot  %s\nwant %s", keys, got, want)
		}
		if got := succeed(s.nodes[i%len(s.nodes)].Server, token, "POST /v1/_search "+jointly); got != want {
			s.t.Errorf("%s, across nodes:\ngot  %s\nwant %s", keys, got, want)
		}
		list, answers = append(list, fmt.Sprintf(`{"scope": %q, %s}`, s.whole, keys), jointly), append(answers, want, want)
	}
	if s.t.Failed() {
		s.t.FailNow()
	}
	got := succeed(s.outsider.Server, token, `POST /v1/_searches {"searches": [`+strings.Join(list, ", ")+`]}`)
	check.Equal(s.t, got, `{"answers":[`+strings.Join(answers, ",")+`]}`)
}

func (s *shop) filteredToken(of *Server) string {
	var minted struct{ Token string }
	of.must(json.Unmarshal([]byte(succeed(of, Token, `POST /v1/_tokens {"scopes": ["*"], "filter": {"price": {"$lt": 70}}}`)), &minted))
	return minted.Token
}

// awaitSearchableModels returns once every scope has been indexed again. Until then it refuses a weight for the field.
func (s *shop) awaitSearchableModels() {
	await := func(server *Server, scope string) {
		check.Eventually(s.t, func() error {
			if e := server.exchange(inScope(scope, `POST search {"q": "m3", "weights": {"fields": {"model": 1}}}`)); e.Status != http.StatusOK {
				return fmt.Errorf("%s answers %v", scope, e.Answer)
			}
			return nil
		})
	}
	await(s.lone, s.whole)
	for _, scope := range append([]string{s.whole}, s.parts...) {
		await(s.outsider.Server, scope)
	}
}
