package server

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"searchd/internal/testkit/check"
)

// Each list has the callers of callers() that a route admits. Any other must get a 403,
// and one that is no caller at all a 401, unless the route is public.
const (
	operators = "server admin-all"
	managers  = operators + " admin"
	writers   = managers + " write write-all"
	readers   = writers + " read read-all token"
	searchers = readers + " filtered"
	observers = operators + " write-all read-all"
	// The keys and tokens of other scopes count only where the request names no scope.
	anyWriter = writers + " admin-other"
	anyKey    = anyWriter + " read read-all"
	anyCaller = searchers + " admin-other token-other token-beyond"
	public    = "public"
)

// accessTable has a row for each route. In a path, {scope} becomes "s".
var accessTable = []struct{ route, query, body, admits string }{
	{"GET /healthz", "", "", public},
	{"GET /openapi.json", "", "", anyCaller},
	{"POST /mcp", "", `{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}`, anyCaller},
	{"GET /mcp", "", "", anyCaller},
	{"GET /ui", "", "", public},
	{"GET /ui/", "", "", public},
	{"GET /ui/{name}", "", "", public},
	{"GET /v1", "", "", anyCaller},
	{"GET /metrics", "", "", observers},
	{"GET /debug/pprof/{name}", "", "", operators},
	{"POST /v1/_tokens", "", `{"scopes": ["*"]}`, anyKey},
	{"POST /v1/_search", "", `{"scopes": ["s"], "q": "tea"}`, searchers},
	{"POST /v1/_searches", "", `{"searches": [{"scope": "s", "q": "tea"}]}`, anyCaller},
	{"POST /v1/{scope}/search", "", `{"q": "tea"}`, searchers},
	{"POST /v1/{scope}/known", "", `{"hashes": []}`, readers},
	{"GET /v1/{scope}/sources", "", "", readers},
	{"GET /v1/{scope}/source", "?id=a", "", readers},
	{"GET /v1/{scope}/export", "", "", readers},
	{"GET /v1/{scope}/changes", "", "", readers},
	{"GET /v1/{scope}/timeline", "", "", readers},
	{"GET /v1/{scope}/status", "", "", readers},
	{"GET /v1/{scope}/refs", "", "", readers},
	{"GET /v1/{scope}/reindex", "", "", readers},
	{"GET /v1/{scope}/settings", "", "", readers},
	{"PUT /v1/{scope}/settings", "", `{}`, writers},
	{"POST /v1/{scope}/upsert", "", `{"source": "b", "sections": []}`, writers},
	{"POST /v1/{scope}/patch", "", `{"source": "b", "fields": {"n": 1}}`, writers},
	{"POST /v1/{scope}/delete", "", `{"source": "b"}`, writers},
	{"POST /v1/{scope}/batch", "", `{"ops": [{"delete": {"source": "b"}}]}`, writers},
	{"PUT /v1/{scope}/file", "?source=c.jsonl", "", writers},
	{"PUT /v1/{scope}/refs/{name}", "", `{"kind": "branch"}`, writers},
	{"GET /v1/{scope}/refs/{name}", "", "", readers},
	{"POST /v1/{scope}/promote", "", `{"from": "x"}`, writers},
	{"DELETE /v1/{scope}/refs/{name}", "", "", writers},
	{"POST /v1/{scope}/reindex", "", `{}`, managers},
	{"DELETE /v1/{scope}/reindex", "", "", managers},
	{"POST /v1/{scope}/compact", "", "", managers},
	{"POST /v1/{scope}/check", "", `{}`, managers},
	{"POST /v1/{scope}/repair", "", `{}`, managers},
	{"POST /v1/{scope}/backup", "", `{}`, operators},
	{"POST /v1/_backup", "", `{}`, operators},
	{"GET /v1/_plugins", "", "", anyWriter},
	{"GET /v1/_cluster", "", "", observers},
	{"GET /v1/_node", "", "", ""},
	{"POST /v1/_node/step", "", `{}`, ""},
	{"POST /v1/_plugins/cut", "", "", operators},
	{"POST /v1/_plugins/reload", "", "", operators},
	{"DELETE /v1/{scope}", "", "", managers},
	{"POST /v1/{scope}/end", "", "", managers},
}

func TestEveryRouteAdmitsExactlyItsCallers(t *testing.T) {
	t.Parallel()
	var listed, served []string
	for _, row := range accessTable {
		listed = append(listed, row.route)
	}
	for _, r := range routes {
		served = append(served, r.name())
		if !slices.Contains(listed, r.name()) {
			t.Errorf("%s has no row in accessTable", r.name())
		}
	}

	s := guardedSite(t, Options{})
	s.put(words("a", "r1", "tea"))
	known, invalid := s.callers(), invalidCredentials(t)
	for _, row := range accessTable {
		if !slices.Contains(served, row.route) {
			t.Errorf("%s is no route", row.route)
		}
		method, path, _ := strings.Cut(strings.NewReplacer("{scope}", "s", "{name}", "x").Replace(row.route), " ")
		try := func(who, credential string, refusal int) {
			status := s.ask(method, path+row.query, row.body, "Authorization", credential).StatusCode
			switch admitted := row.admits == public || slices.Contains(strings.Fields(row.admits), who); {
			case !admitted && status != refusal:
				t.Errorf("%s: %s got %d, want %d", row.route, who, status, refusal)
			case admitted && (status == 401 || status == 403 || status >= 500):
				t.Errorf("%s: %s got %d, and should be admitted", row.route, who, status)
			}
		}
		for who, credential := range invalid {
			try(who, credential, 401)
		}
		for who, credential := range known {
			try(who, "Bearer "+credential, 403)
		}
	}
}

// ask gives the head of an answer of any content type, and sends only the headers given.
func (c *client) ask(method, path, body string, headers ...string) http.Response {
	c.t.Helper()
	req, err := http.NewRequest(method, "http://"+c.address+path, strings.NewReader(body))
	check.NoError(c.t, err)
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	resp, err := c.http.Do(req)
	check.NoError(c.t, err)
	defer resp.Body.Close()
	_, err = io.Copy(io.Discard, resp.Body)
	check.NoError(c.t, err)
	return *resp
}
