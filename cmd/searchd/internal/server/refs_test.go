package server

import (
	"net/url"
	"strings"
	"testing"
)

func (s *site) ref(method, name string, body any) reply {
	s.t.Helper()
	return s.do(method, "/v1/s/refs/"+url.PathEscape(name), body)
}

func TestABranchTakesItsOwnWritesAndATagTakesNone(t *testing.T) {
	onEachStore(t, func(s *site) {
		s.get("refs").is(`{"refs": []}`)
		s.ref("PUT", "exp", nil).fails(404, "not_found")
		s.put(words("a", "r", "tea"))
		s.ref("PUT", "exp", nil).ok().has("kind", `"branch"`).has("from", `"main"`).has("sources", "1")
		s.ref("PUT", "exp", object{"kind": "tag"}).fails(409, "ref_exists")
		s.post("upsert?ref=exp", words("b", "r", "tea")).ok()
		s.ref("PUT", "v1", object{"kind": "tag", "from": "exp"}).ok()
		s.post("batch?ref=exp", object{"ops": []object{{"delete": object{"source": "a"}}}}).ok()
		s.do("PUT", "/v1/s/file?source=c.txt&ref=exp", "coffee").ok()
		s.post("upsert?ref=v1", words("c", "r", "tea")).fails(409, "read_only")
		s.post("delete?ref=v1", object{"source": "a"}).fails(409, "read_only")

		s.restart()
		s.get("refs").has("refs.*.name", `["main", "exp", "v1"]`).has("refs.*.sources", "[1, 2, 2]")
		s.post("search?ref=main", object{"q": "tea"}).finds("a")
		s.post("search?ref=exp", object{"q": "tea"}).finds("b")
		s.post("search?ref=v1", object{"q": "tea"}).finds("a", "b")
		s.get("sources?limit=5&ref=exp").has("sources.*.source", `["b", "c.txt"]`)
		s.get("changes?ref=exp").has("sources.*.source", `["b", "c.txt"]`)
		s.get("source?id=b&ref=exp").ok()
		s.get("source?id=b").fails(404, "not_found")
		s.post("compact?ref=exp", nil).has("sources", "2")

		s.ref("DELETE", "exp", nil).fails(409, "ref_in_use", "v1")
		s.ref("DELETE", "main", nil).invalid("main")
		s.ref("DELETE", "v1", nil).is(`{"name": "v1", "deleted": true}`)
		s.ref("DELETE", "v1", nil).is(`{"name": "v1", "deleted": false}`)
		s.ref("GET", "v1", nil).fails(404, "not_found")
	})
}

func TestAnyNameOfARefIsOrdinary(t *testing.T) {
	onEachStore(t, func(s *site) {
		s.put(words("a", "r", "tea"))
		for _, name := range []string{"a/b", "a", "a%2Fb", "main2", "0000000000000002", "...", "../t/end", "search", "ü +?&#", strings.Repeat("n", 128)} {
			s.ref("PUT", name, nil).ok().has("name", spell(name))
			s.post("upsert?ref="+url.QueryEscape(name), words("own", "r", "tea")).has("written", "true")
			s.ref("GET", name, nil).has("sources", "2")
		}
		s.get("refs/a/b").has("name", `"a/b"`)
		s.get("status").has("sources", "1")
		s.ref("PUT", strings.Repeat("n", 129), nil).invalid("128")
		s.ref("PUT", "..", nil).invalid("another name")
		s.ref("PUT", "a\nb", nil).invalid("ref")
		s.ref("PUT", "\xff", nil).invalid("ref")
		s.ref("PUT", "x", object{"kind": "twig"}).invalid("kind")
		s.ref("PUT", "x", object{"form": "a"}).invalid("form")
		s.ref("POST", "x", nil).fails(404, "not_found", "GET or PUT or DELETE")
		s.get("refs/").fails(404, "not_found")
		s.dial().head("GET /v1/s/refs/%zz", authorization).reply().invalid("percent-encode")
	})
}

func TestAMistakenRefNeverFallsBackToMain(t *testing.T) {
	onEachStore(t, func(s *site) {
		s.put(words("a", "r", "tea"))
		for _, route := range []string{"status?", "sources?", "source?id=a&", "export?", "changes?", "timeline?"} {
			s.get(route+"ref=nope").fails(404, "not_found", "nope")
		}
		for route, body := range map[string]object{
			"search": {"q": "tea"}, "upsert": words("b", "r", "tea"), "delete": {"source": "a"}, "known": {"hashes": []string{}},
		} {
			s.post(route+"?ref=nope", body).fails(404, "not_found", "nope")
			s.post(route+"?ref=", body).invalid("ref")
		}
		s.ref("PUT", "exp", nil).ok()
		s.do("DELETE", "/v1/s?ref=exp", nil).invalid("every ref")
		s.post("end?ref=exp", nil).invalid("every ref")
		s.post("promote?ref=exp", object{"from": "exp"}).invalid("always changes main")
		s.do("GET", "/v1?ref=exp", nil).invalid("unknown query parameter")
		s.get("refs").has("refs.*.sources", "[1, 1]")
		s.do("DELETE", "/v1/s?ref=main", nil).is(`{"dropped": true}`)
		s.get("refs").is(`{"refs": []}`)
	})
}

func TestPromoteDiscardsAWriteOnlyWhenToldMainsVersion(t *testing.T) {
	onEachStore(t, func(s *site) {
		s.put(words("a", "r", "tea"))
		s.ref("PUT", "exp", nil).ok()
		s.post("upsert?ref=exp", words("b", "r", "tea")).ok()
		s.put(words("late", "r", "tea"))
		s.post("promote", object{}).invalid("from")
		s.post("promote", object{"from": "exp"}).fails(409, "conflict")
		s.post("promote", object{"from": "exp", "if_version": 1}).fails(409, "conflict")
		s.post("promote", object{"from": "exp", "if_version": s.version()}).has("promoted", "true")
		s.post("promote", object{"from": "exp"}).has("promoted", "false")
		s.search("q", "tea").finds("a", "b")
	})
}

func TestEverywhereRemovesASourceThatOnlyATagStillHas(t *testing.T) {
	onEachStore(t, func(s *site) {
		s.put(words("kept", "r", "tea"), words("gone", "r", "zebra"))
		s.ref("PUT", "v1", object{"kind": "tag"}).ok()
		s.post("delete", object{"source": "gone"}).has("deleted", "true")
		s.post("search?ref=v1", object{"q": "zebra"}).finds("gone")
		s.post("delete", object{"source": "gone", "everywhere": true}).has("deleted", "true")
		s.post("search?ref=v1", object{"q": "zebra"}).finds()
		s.post("compact", nil).has("erasure.held_by", "[]")
		s.post("check", object{"find": "zebra"}).has("found", "[]")
	})
}
