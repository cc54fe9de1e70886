package server

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"strconv"
	"strings"
	"testing"
	"time"

	"searchd/cmd/searchd/internal/ops"
	"searchd/cmd/searchd/internal/server/access"
	"searchd/core"
	"searchd/internal/testkit/check"
)

func secretOf(name string) string { return name + "-" + token }

func key(name string, right access.Right, scopes ...string) access.Key {
	return access.Key{Name: name, Secret: secretOf(name), Right: right, Scopes: scopes}
}

var testKeys = []access.Key{
	key("read", access.Read, "s*"), key("write", access.Write, "s*"), key("admin", access.Admin, "s*"),
	key("read-all", access.Read, "*"), key("write-all", access.Write, "*"), key("admin-all", access.Admin, "*"),
	key("admin-other", access.Admin, "other"),
}

// guardedSite is a server over a real engine, with testKeys unless opts has keys.
func guardedSite(t *testing.T, opts Options) *site {
	store := stores["dir"](t)()
	engine, err := core.Open(t.Context(), store, core.Options{})
	check.NoError(t, err)
	t.Cleanup(func() {
		check.NoError(t, engine.Close())
		check.NoError(t, store.(interface{ Close() error }).Close())
	})
	opts.Service = &ops.Local{Engine: engine}
	if opts.Keys == nil {
		opts.Keys = new(access.Keyring)
		opts.Keys.Set(testKeys)
	}
	return &site{client: listen(t, opts)}
}

func (s *site) as(credential, method, path string, body any) reply {
	s.t.Helper()
	return s.do(method, path, body, "Authorization", "Bearer "+credential)
}

func (s *site) mint(key string, request any) string {
	s.t.Helper()
	return s.as(secretOf(key), "POST", "/v1/_tokens", request).ok().string("token")
}

// sign makes a token as a backend would, with none of the server's code.
func sign(secret string, header, claims object) string {
	encode := base64.RawURLEncoding.EncodeToString
	text := encode([]byte(spell(header))) + "." + encode([]byte(spell(claims)))
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(text))
	return text + "." + encode(mac.Sum(nil))
}

func signedBy(key string, claims object) string {
	return sign(secretOf(key), object{"alg": "HS256", "kid": key}, claims)
}

func lasting(d time.Duration) object {
	return object{"scopes": []string{"s"}, "exp": time.Now().Add(d).Unix()}
}

// callers has every kind of valid credential, by name.
func (s *site) callers() map[string]string {
	all := map[string]string{
		"server":       token,
		"token":        s.mint("admin-all", `{"scopes": ["*"]}`),
		"filtered":     s.mint("admin-all", `{"scopes": ["*"], "filter": {"team": "red"}}`),
		"token-other":  s.mint("admin-all", `{"scopes": ["other"]}`),
		"token-beyond": signedBy("admin-other", lasting(time.Hour)),
	}
	for _, k := range testKeys {
		all[k.Name] = k.Secret
	}
	return all
}

// invalidCredentials has Authorization headers that stand for nobody.
func invalidCredentials(t *testing.T) map[string]string {
	t.Helper()
	unsigned := sign("", object{"alg": "none", "kid": "admin-all"}, lasting(time.Hour))
	return map[string]string{
		"nobody":   "",
		"wrong":    "Bearer " + secretOf("unknown"),
		"expired":  "Bearer " + signedBy("admin-all", lasting(-time.Second)),
		"forged":   "Bearer " + sign(secretOf("read"), object{"alg": "HS256", "kid": "admin-all"}, lasting(time.Hour)),
		"unsigned": "Bearer " + unsigned[:strings.LastIndex(unsigned, ".")+1],
	}
}

func TestATokenWithDoubtfulClaimsIsRefused(t *testing.T) {
	t.Parallel()
	s, good := guardedSite(t, Options{}), lasting(time.Hour)
	s.as(signedBy("read", with(good, "sub", "user-7", "iat", time.Now().Unix())), "GET", "/v1", nil).ok()
	s.as(signedBy("read", lasting(24*time.Hour)), "GET", "/v1", nil).ok()
	for _, c := range []struct {
		claims object
		want   string
	}{
		{object{"scopes": []string{"s"}}, "exp: is missing"},
		{lasting(25 * time.Hour), "more than 24 hours"},
		{with(good, "nbf", time.Now().Add(time.Hour).Unix()), "nbf"},
		{with(good, "scopes", nil), "scopes"},
		{with(good, "scopes", []string{"[a-z]"}), "scopes[0]"},
		{with(good, "filters", object{"team": "red"}), `"filters" is unknown`},
		{with(good, "Filter", object{"team": "red"}), `"Filter" is unknown`},
		{with(good, "filter", nil), "filter"},
		{with(good, "filter", object{}), "filter"},
		{with(good, "filter", object{"team": object{"$like": "r"}}), "filter"},
	} {
		s.as(signedBy("read", c.claims), "GET", "/v1", nil).fails(401, "unauthorized", c.want)
	}
}

func TestMintingRefusesWhatWouldBeTooWide(t *testing.T) {
	t.Parallel()
	s := guardedSite(t, Options{})
	mint := func(body string) reply { return s.as(secretOf("read"), "POST", "/v1/_tokens", body) }
	mint(`{"scopes": ["other"]}`).fails(403, "forbidden", `"other"`)
	mint(`{"scopes": []}`).invalid("scopes")
	mint(`{"scopes": ["s"], "filter": null}`).invalid("would hide nothing")
	mint(`{"scopes": ["s"], "filter": {}}`).invalid("would hide nothing")
	mint(`{"scopes": ["s"], "expires_in": 86400}`).ok()
	mint(`{"scopes": ["s"], "expires_in": 86401}`).invalid("expires_in")
	long := `"` + strings.Repeat("x", 1000) + `"`
	mint(`{"scopes": ["s"], "filter": {"k": {"$in": [` + strings.Repeat(long+",", 7) + long + `]}}}`).invalid("8192")
}

// The oracle is a scope that holds only what the token may see.
func TestAFilteredTokenSearchesAsIfNothingElseWereStored(t *testing.T) {
	t.Parallel()
	mixed, alone := guardedSite(t, Options{}), guardedSite(t, Options{})
	for i, text := range []string{"red kettle tea", "blue kettles secret", "red settle tea pot", "blue kettle merger tea tea", "blue ketle", "blue teapot"} {
		team, _, _ := strings.Cut(text, " ")
		u := with(source(text, "r", section("s", chunk(text, i, 1, float64(i), 0))), "fields", object{"team": team, "n": i})
		for _, path := range []string{"/v1/s/upsert", "/v1/s2/upsert"} {
			mixed.do("POST", path, u).ok()
			if team == "red" {
				alone.do("POST", path, u).ok()
			}
		}
	}
	mixed.post("compact", nil).ok()
	red := mixed.mint("read", `{"scopes": ["s*"], "filter": {"team": "red"}}`)
	everything := object{"count": true, "facets": []string{"team", "n"}, "include": []string{"text", "fields", "scores", "explain", "highlights"}}
	for _, q := range []object{
		{"q": "kettle tea"},
		{"q": "secret merger"},
		{"q": "ketle", "typos": true},
		{"q": "te", "prefix": true},
		{"q": "+te* -pot", "syntax": "web"},
		{"q": "tea", "vector": []int{1, 3, 0}, "space": space, "fusion": "score"},
		{"mode": "semantic", "vector": []int{1, 1, 0}, "space": space, "exact": true, "group": "source"},
		{"filter": object{}},
		{"filter": object{"team": "blue"}},
		{"filter": object{"$not": object{"team": "red"}}},
		{"filter": object{"$or": []object{{"team": "blue"}, {"n": 0}}}},
		{"q": "tea", "fields": object{"team": "blue"}},
		{"sort": object{"field": "n", "order": "desc"}},
	} {
		for name, v := range everything {
			q[name] = v
		}
		for path, q := range map[string]object{"/v1/s/search": q, "/v1/_search": with(q, "scopes", []string{"s", "s2"})} {
			want, got := alone.do("POST", path, q).ok(), mixed.as(red, "POST", path, q).ok()
			for _, part := range []string{"results", "total", "facets"} {
				got.has(part, spell(at(want.value, part)))
			}
		}
	}
	mixed.as(red, "POST", "/v1/s/search", object{"q": "ketle", "typos": true}).finds("red kettle tea")
	mixed.do("PUT", "/v1/s/refs/old", `{"kind": "tag"}`).ok()
	mixed.as(red, "POST", "/v1/s/search?ref=old", `{"q": "tea"}`).fails(403, "forbidden", "only main")
}

func TestAKeyLearnsNothingOfOtherScopes(t *testing.T) {
	t.Parallel()
	s, read := guardedSite(t, Options{}), secretOf("read")
	for _, scope := range []string{"other", "s", "s2", "zoo"} {
		s.do("POST", "/v1/"+scope+"/upsert", words("a", "r", "tea")).ok()
	}
	s.as(read, "GET", "/v1?limit=1", nil).is(`{"scopes": ["s"], "next": "s"}`)
	s.as(read, "GET", "/v1?limit=1&after=s", nil).is(`{"scopes": ["s2"], "next": null}`)
	s.as(s.mint("read", `{"scopes": ["*2", "z*"]}`), "GET", "/v1", nil).is(`{"scopes": ["s2"], "next": null}`)
	for _, scope := range []string{"other", "missing"} {
		s.as(read, "GET", "/v1/"+scope+"/status", nil).fails(403, "forbidden", scope)
		s.as(read, "POST", "/v1/_search", object{"scopes": []string{"s", scope}, "q": "tea"}).fails(403, "forbidden", scope)
	}
}

func TestAKeySharesItsRateWithItsTokensAndKeepsItAcrossAReload(t *testing.T) {
	t.Parallel()
	slow := key("read", access.Read, "s")
	slow.Rate, slow.Burst = 0.001, 2
	keys := []access.Key{slow, key("write", access.Write, "s")}
	ring := new(access.Keyring)
	ring.Set(keys)
	s := guardedSite(t, Options{Keys: ring})
	minted := s.mint("read", `{"scopes": ["s"]}`)
	s.as(minted, "GET", "/v1", nil).ok()
	ring.Set(keys)
	for _, credential := range []string{minted, slow.Secret} {
		r := s.as(credential, "GET", "/v1", nil).fails(429, "busy", "rate")
		wait := check.Must(strconv.Atoi(r.Header.Get("Retry-After")))
		s.want(wait > 500 && wait <= 1000, "Retry-After is %d, though the next request is due in about 1,000 seconds", wait)
	}
	s.as(secretOf("write"), "GET", "/v1", nil).ok()

	ring.Set(keys[1:])
	s.as(minted, "GET", "/v1", nil).fails(401, "unauthorized")
	s.as(slow.Secret, "GET", "/v1", nil).fails(401, "unauthorized")
}

func TestOnlyListedOriginsMayReadAnswers(t *testing.T) {
	t.Parallel()
	const listed, allow = "https://shop.example", "Access-Control-Allow-Origin"
	s := guardedSite(t, Options{Origins: func() []string { return []string{listed} }})
	for origin, want := range map[string]string{listed: listed, listed + ".evil.example": "", "http://shop.example": "", "null": ""} {
		asked := s.ask("OPTIONS", "/v1/s/search", "", "Origin", origin, "Access-Control-Request-Method", "POST")
		s.want(asked.Header.Get(allow) == want && (asked.StatusCode == 204) == (want != ""), "%s: preflight %d %v", origin, asked.StatusCode, asked.Header)
		// A page must be able to see that its token has expired.
		for credential, status := range map[string]int{token: 200, "expired": 401} {
			got := s.ask("GET", "/v1", "", "Origin", origin, "Authorization", "Bearer "+credential)
			s.want(got.StatusCode == status && got.Header.Get(allow) == want && got.Header.Get("Vary") == "Origin", "%s: %d %v", origin, got.StatusCode, got.Header)
		}
	}
}

func TestMCPKeepsToATokensScopesAndFilter(t *testing.T) {
	t.Parallel()
	s := guardedSite(t, Options{})
	s.put(words("shown", "r", "tea kettle"), words("hidden", "r", "tea merger"))
	s.do("POST", "/v1/other/upsert", words("hidden", "r", "tea merger")).ok()
	minted := s.mint("read-all", `{"scopes": ["s"], "filter": {"$source": "shown"}}`)
	call := func(tool string, arguments object) reply {
		message := object{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": object{"name": tool, "arguments": arguments}}
		return s.do("POST", "/mcp", message, "Authorization", "Bearer "+minted,
			"Content-Type", "application/json", "Accept", "application/json, text/event-stream").ok()
	}
	call("list_scopes", object{}).has("result.structuredContent.scopes", `["s"]`)
	call("search", object{"query": "tea", "scopes": []string{"s"}}).has("result.structuredContent.hits.*.source", `["shown"]`)
	call("search", object{"query": "tea", "scopes": []string{"other"}}).has("result.isError", "true")
	call("read_source", object{"scope": "s", "source": "hidden"}).has("result.isError", "true")
}
